"""Settings that act while a log is read, on data that `requests` does not keep."""

import codecs
from typing import Literal, Self

from pydantic import field_validator, model_validator

from pipeline.settings.base import Networks, Section, Texts


class Columns(Section):
    """Each field's column in a table, or a list of alternatives."""

    time: Texts = ()
    date: Texts = ()
    url: Texts = ()
    page: Texts = ()
    query: Texts = ()
    request: Texts = ()
    host: Texts = ()
    visitor: Texts = ()
    session: Texts = ()
    cookie: Texts = ()
    cookie_header: Texts = ()
    ip: Texts = ()
    forwarded_for: Texts = ()
    user_agent: Texts = ()
    referrer: Texts = ()
    status: Texts = ()
    method: Texts = ()
    purpose: Texts = ()
    destination: Texts = ()
    fetch_mode: Texts = ()
    accept: Texts = ()
    turbo_frame: Texts = ()
    rsc: Texts = ()
    router_prefetch: Texts = ()
    content_type: Texts = ()
    disposition: Texts = ()
    accept_language: Texts = ()
    campaign_source: Texts = ()
    campaign_medium: Texts = ()
    campaign_name: Texts = ()
    parameters: Texts = ()
    event: Texts = ()
    value: Texts = ()
    order: Texts = ()


class Source(Section):
    paths: Texts = ()
    format: str = "auto"
    log_format: str | None = None
    encoding: str = "utf-8"
    time_format: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    trusted_proxies: Networks = ()
    cookie_name: str | None = None
    keep_parameters: Texts = ()
    city_database: str | None = None
    columns: Columns = Columns()
    attributes: Texts = ()
    where: str | None = None
    page_view_events: Texts = ()

    @field_validator("encoding")
    @classmethod
    def must_be_a_known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"'{name}' is no text encoding; write it like cp1252") from None
        return codecs.lookup(name).name

    @model_validator(mode="after")
    def must_name_one_format(self) -> Self:
        if self.log_format and self.format != "auto":
            raise ValueError("give either format or log_format, not both")
        return self
