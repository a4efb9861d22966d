"""Which of their columns, keys or log variables fills which of our fields."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from pipeline.settings.sources import Source

FieldColumns = tuple[tuple[str, tuple[str, ...]], ...]
"""Each field with its columns; the first that has a value counts."""

PROPERTY = "property:"

REQUEST_HEADERS = (
    *("User-Agent", "Referer", "Cookie", "X-Forwarded-For", "Accept-Language", "Accept"),
    *("Sec-Purpose", "Purpose", "X-Sec-Purpose", "Sec-Fetch-Dest", "Sec-Fetch-Mode"),
    *("Turbo-Frame", "Rsc", "Next-Router-Prefetch"),
)
RESPONSE_HEADERS = ("Content-Type", "Content-Disposition")


def _header(*names: str) -> str:
    prefixes = ("http_", "", "cs_", "request_", "request_headers_")
    return " ".join(prefix + name for name in names for prefix in prefixes)


# Best first. Letter case and punctuation are ignored. The names come from tables, nginx
# variables, W3C fields, Caddy, Traefik, CloudFront and the Elastic Common Schema.
OBVIOUS_NAMES = {
    "time": "start_utc start_local timestamp occurred_at time_iso8601 msec time_local ts "
    "date_time dttm event_time event_timestamp unix_time time_utc timestamp_utc created_at "
    "ts_us ts_ms timestamp_ms timestamp_micros epoch time",
    "date": "date date_local day",
    "request": "request request_line",
    "url": "url page_url page_location request_uri request_url url_original request_path "
    "page_request uri location href",
    "page": "page_path path cs_uri_stem url_path document_uri cs_uri page",
    "query": "query_string args cs_uri_query url_query query",
    "host": "x_host_header host http_host request_host cs_host vhost server_name url_domain "
    "domain hostname",
    "visitor": "visitor visitor_id user_pseudo_id client_id anonymous_id domain_userid "
    "distinct_id user_id uid user",
    "session": "session session_id visit_id",
    "cookie": "cookie cookie_id uid_got uid_set",
    "cookie_header": "http_cookie cs_cookie request_cookie request_headers_cookie cookies",
    "ip": "ip client_ip ip_address proxy_protocol_addr remote_addr remote_ip c_ip "
    "request_client_ip request_remote_ip request_remote_addr client_host client_addr source_ip "
    "remote_host user_ip user_ipaddress client_and_port",
    "forwarded_for": f"{_header('X-Forwarded-For')} forwarded_for xff proxy_add_x_forwarded_for "
    "http_cf_connecting_ip http_true_client_ip http_x_real_ip",
    "user_agent": "user_agent http_user_agent cs_user_agent request_user_agent "
    "request_headers_user_agent user_agent_original ua agent",
    "referrer": "referrer referer http_referer http_referrer page_referrer cs_referer "
    "cs_referrer request_referer request_headers_referer http_request_referrer referrer_url",
    "status": "status status_code sc_status downstream_status http_status response_status "
    "response_code http_response_status_code",
    "method": "method request_method cs_method http_method http_request_method verb",
    "purpose": _header("Sec-Purpose", "Purpose", "X-Sec-Purpose", "X-Purpose", "X-Moz"),
    "destination": _header("Sec-Fetch-Dest"),
    "fetch_mode": _header("Sec-Fetch-Mode"),
    "accept": _header("Accept"),
    "turbo_frame": _header("Turbo-Frame"),
    "rsc": _header("Rsc"),
    "router_prefetch": _header("Next-Router-Prefetch"),
    "content_type": "sent_http_content_type sc_content_type downstream_content_type "
    "resp_headers_content_type response_content_type",
    "disposition": "sent_http_content_disposition downstream_content_disposition "
    "resp_headers_content_disposition response_headers_content_disposition",
    "accept_language": _header("Accept-Language"),
    "campaign_source": "utm_source arg_utm_source",
    "campaign_medium": "utm_medium arg_utm_medium",
    "campaign_name": "utm_campaign arg_utm_campaign",
    "parameters": "parameters params",
    "event": "event_name event",
    "value": "revenue value event_value tr_total",
    "order": "order_id transaction_id tr_orderid order",
}
# Other columns of these kinds mean something else, so they cannot fill in for the best one.
SINGLE_COLUMN = {"time", "date", "url", "page", "visitor", "session", "event"}
TARGETS = {"request", "url", "page"}
IDENTITIES = {"visitor", "session", "cookie", "ip", "forwarded_for"}
OF_EVENTS = {"value", "order"}
TRACKER_COLUMNS = ("screen", "site_section")
TRACKER_PARAMETERS = (
    *("vtag", "jv", "re", "lng", "ati", "hm", "cn", "anc", "anct", "vrn", "roinbh", "UA_PROF"),
    "ref",
)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(maxsize=256)
def map_columns(
    names: tuple[str, ...], source: Source, preferred: tuple[tuple[str, str], ...] = ()
) -> FieldColumns:
    """The source's `columns` decide; else the format's `preferred` names, then obvious ones."""
    spelled = {plain_name(name): name for name in reversed(names)}

    def present(wanted: Sequence[str]) -> tuple[str, ...]:
        found = (name if name in names else spelled.get(plain_name(name)) for name in wanted)
        return tuple(dict.fromkeys(name for name in found if name))

    chosen = {field: found for field, wanted in source.columns if (found := present(wanted))}
    taken = {name for found in chosen.values() for name in found}
    settled = {*chosen, *(TARGETS if TARGETS & set(chosen) else ())}
    for field in OBVIOUS_NAMES | dict(preferred):
        wanted = OBVIOUS_NAMES.get(field, "").split()
        if field == "cookie" and source.cookie_name:
            wanted = [f"cookie_{source.cookie_name}", f"cookies.{source.cookie_name}", *wanted]
        obvious = [name for name in present(wanted) if name not in taken]
        own = [
            name for name in present(dict(preferred).get(field, "").split()) if name not in taken
        ]
        found = tuple(dict.fromkeys(own + (obvious[:1] if field in SINGLE_COLUMN else obvious)))
        if found and field not in settled:
            chosen[field] = found
    is_server_log = {"status", "ip"} <= set(chosen)
    if not source.columns.event and (source.where or is_server_log):
        # Every row that `where` picks is a page view, and a server's "event" is its own matter.
        chosen.pop("event", None)
    if "event" not in chosen:
        chosen = {field: found for field, found in chosen.items() if field not in OF_EVENTS}
    if not source.cookie_name:
        # A whole Cookie header changes from one request to the next.
        chosen.pop("cookie_header", None)
    tracked = TRACKER_COLUMNS + (TRACKER_PARAMETERS if "parameters" in chosen else ())
    for name in (*tracked, *source.attributes):
        if found := present([name]):
            chosen[PROPERTY + name] = found
    return tuple(chosen.items())


def used_columns(mapping: FieldColumns) -> list[str]:
    return list(dict.fromkeys(name for _, names in mapping for name in names))


def lacking(mapping: FieldColumns) -> str | None:
    """The field without which these columns hold no requests."""
    fields = set(dict(mapping))
    if not fields & {"time", "date"}:
        return "time"
    holds_events = "event" in fields and fields & IDENTITIES
    return None if fields & TARGETS or holds_events else "url"


def advice(field: str, names: Sequence[str], source: Source) -> str:
    """How to name the column for a field. Only plain words are shown: they may be data."""
    words = [name for name in names if re.fullmatch(r"[A-Za-z_ .-]{1,30}", name)]
    wanted = getattr(source.columns, field)
    close = get_close_matches(wanted[0] if wanted else field, words, n=1, cutoff=0.4)
    named = f" (the settings name '{wanted[0]}')" if wanted else ""
    example = close[0] if close else "..."
    return (
        f"no column holds the {field}{named}. "
        f'Name it under [[sources]], like columns = {{ {field} = "{example}" }}'
    )
