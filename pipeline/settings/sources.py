"""Settings that act at the door, on data that `requests` does not keep."""

import codecs
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from pipeline.settings.base import Section

Format = Literal[
    "auto",
    "combined",
    "common",
    "vhost_combined",
    "vhost_common",
    "alb",
    "elb",
    "w3c",
    "caddy",
    "traefik",
    "ga4",
    "shop",
    "table",
]
Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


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
    content_type: Texts = ()
    accept_language: Texts = ()
    campaign_source: Texts = ()
    campaign_medium: Texts = ()
    campaign_name: Texts = ()
    parameters: Texts = ()


class Source(Section):
    paths: Texts = ()
    format: Format = "auto"
    log_format: str | None = None
    encoding: str = "utf-8"
    time_format: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    cookie_name: str | None = None
    keep_parameters: Texts = ()
    city_database: str | None = None
    columns: Columns = Columns()
    attributes: Texts = ()
    where: str | None = None

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def parse_networks(cls, given: Any) -> object:
        texts = given if isinstance(given, list | tuple) else [given]
        return [ip_network(str(text), strict=False) for text in texts]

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
