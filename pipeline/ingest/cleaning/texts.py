"""What is stored of one host, path, referrer, agent, tag or attribute. No Polars is needed."""

import re
from urllib.parse import unquote

from pipeline.ingest.cleaning.secrets import ADDRESS_MARK, SUSPECT, without_secrets

LONGEST_TEXT = 2000
LONGEST_VALUE = 200
ADDRESS_HOST = "ip.invalid"

SCHEME = "[A-Za-z][A-Za-z0-9+.-]*://"
STARTS_WITH_HOST = r"^(www\.[A-Za-z0-9_.-]+|(?:[A-Za-z0-9_-]+\.)+[a-z]{2,}(?::[0-9]+)?/)"
IP_LITERAL = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[[^\]]*\]"
AUTHORITY = re.compile(r"(?s)(?:.*@)?(\[[^\]]*\]|[^:/ ?#&;%=]+)")
ORIGIN = re.compile(
    rf"({SCHEME})(?:[^/]*@)?(?:({IP_LITERAL})(?![\w.-])|[\w.-]*)|({IP_LITERAL})(?=[:/]|\Z)"
)
ENCODED_URL = "^https?(?:://|%3[Aa])"

SUSPECT_AGENT = (
    r"^[^ ]*$|[^ -~]|[%@=]|[A-Za-z0-9_+-]{16}|[0-9A-Fa-f]{4}:[0-9A-Fa-f:]"
    r"|(?:^|[^/.:0-9]|[^v]:|/[^ ;]*/)[0-9]+\.[0-9]+\.[0-9]+\.[0-9]"
)
"""Other agents are stored as they are."""
_is_suspect_agent = re.compile(SUSPECT_AGENT).search
AGENT_WORD = re.compile(r"(?:[^ ();,\[\]]|;(?=[\w.-]+=)){6,}")
PRODUCT_VERSION = re.compile(r"(?:[A-Za-z][\w.-]*/|rv:)[0-9.]+")
NAMED_CLIENT = re.compile(r"(from |[Ii][Pp][:= ] ?)[0-9]+(?:\.[0-9]+){3}")

NOBODY = ("undefined", "unknown", "anonymous", "none", "null", "n/a", "na", "nan", "(not set)")
"""Fillers that trackers write in place of an id."""
COOKIE_PAIR = "=[^=]"
COOKIE_HEADER = r"^[^=;\s]+=[^=]|=; "


def host_of(authority: str) -> str | None:
    if re.match("[0-9A-Fa-f]*:[0-9A-Fa-f]*:", authority):
        return ADDRESS_HOST
    found = AUTHORITY.match(authority)
    host = found[1].lower().rstrip(".") if found else ""
    if re.fullmatch(IP_LITERAL, host):
        return ADDRESS_HOST
    return None if host in ("", "_") else host[:253]


def page_of(path: str, key: bytes) -> str:
    return without_secrets(path[:LONGEST_TEXT], key).rstrip("/") or "/"


def referrer_of(url: str, key: bytes) -> str | None:
    """Without query, fragment or credentials, and with a path like that of the page it names."""
    url = url.partition("?")[0].partition("#")[0][:LONGEST_TEXT]
    if re.match("https?%3[Aa]", url):
        return referrer_of(unquote(url), key)
    if not (origin := ORIGIN.match(url)):
        return without_secrets(url, key) or None
    scheme, is_address = origin[1] or "", origin[2] or origin[3]
    host = ADDRESS_HOST if is_address else origin[0].removeprefix(scheme).rpartition("@")[2]
    return scheme + host + without_secrets(url[origin.end() :], key)


def spelled_agent(agent: str) -> str:
    """The agent that identifies a visitor. Any change here changes visitors' ids.

    Some logs write spaces as plus signs or %20. Some agents name the client behind them.
    """
    if " " not in agent and "%20" in agent:
        agent = unquote(agent)
    if " " not in agent and re.search(r"[0-9A-Za-z;]\+[(A-Z0-9]", agent):
        agent = agent.replace("+", " ").replace("  http", " +http").replace("( http", "(+http")
    return NAMED_CLIENT.sub(rf"\1{ADDRESS_MARK}", agent)


def agent_of(agent: str, key: bytes) -> str:
    """Word by word, so that a crawler's link does not take the rest with it."""

    def cleaned(word: re.Match[str]) -> str:
        return word[0] if PRODUCT_VERSION.fullmatch(word[0]) else without_secrets(word[0], key)

    return AGENT_WORD.sub(cleaned, agent) if _is_suspect_agent(agent) else agent


def value_of(text: str, key: bytes) -> str | None:
    """An event's name, a parameter or an attribute."""
    text = text[:LONGEST_TEXT]
    cleaned = referrer_of(text, key) if re.match(ENCODED_URL, text) else without_secrets(text, key)
    return (cleaned or "")[:LONGEST_VALUE] or None


SUSPECT_VALUE = f"{SUSPECT}|{ENCODED_URL}|^.{{{LONGEST_VALUE}}}"


def parameter_of(value: str, key: bytes) -> str | None:
    """A value as a query spells it. In an e-mail address, a plus may be meant as written."""
    return value_of(re.sub(r"\+(?![\w.+-]*(?:@|%(?:25)*40))", " ", value[:LONGEST_TEXT]), key)


def attribute_of(name: str, value: str, key: bytes) -> str | None:
    return value_of((referrer_of(value, key) or "") if name == "ref" else value, key)


def cookie_pattern(name: str) -> str:
    return f"(?:^|;(?:[ +]|%(?:25)?20)*){re.escape(name)}=([^;]+)"
