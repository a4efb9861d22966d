"""The referrer's host and path, and what kind of site it is."""

from collections.abc import Collection, Mapping
from functools import lru_cache

import pyarrow.compute as pc
from tldextract import TLDExtract

from pipeline.attributes.columns import CodedText, derived, distinct_rows, labelled

URL = r"^(?:(?:[\w+.-]*:)?//)?(?:[^/@]*@)?(?P<host>\[[^\]]*\]|[^/:?#]*)[^/?#]*(?P<path>[^?#]*)"
SEARCH_ENGINES = frozenset(
    [
        "aol",
        "ask",
        "baidu",
        "bing",
        "brave",
        "daum",
        "duckduckgo",
        "ecosia",
        "google",
        "kagi",
        "mojeek",
        "naver",
        "perplexity",
        "qwant",
        "seznam",
        "so",
        "sogou",
        "startpage",
        "yahoo",
        "yandex",
    ]
)
# The same companies run mail, maps and documents under other names.
SEARCH_SUBDOMAINS = frozenset({"", "cn", "encrypted", "html", "images", "lite", "m", "search"})
SOCIAL_NETWORKS = frozenset(
    [
        "discord",
        "facebook",
        "instagram",
        "linkedin",
        "mastodon",
        "pinterest",
        "quora",
        "reddit",
        "snapchat",
        "telegram",
        "threads",
        "tiktok",
        "tumblr",
        "twitter",
        "vk",
        "weibo",
        "whatsapp",
        "xing",
        "youtube",
    ]
)
KNOWN_HOSTS = {
    "com.google.android.googlequicksearchbox": "search",
    **dict.fromkeys(
        [
            "bsky.app",
            "com.linkedin.android",
            "com.reddit.frontpage",
            "fb.me",
            "lnkd.in",
            "news.ycombinator.com",
            "org.telegram.messenger",
            "plus.google.com",
            "t.co",
            "t.me",
            "x.com",
            "youtu.be",
        ],
        "social",
    ),
}
OWN_SHARE = 0.25

_split_host = lru_cache(maxsize=2**16)(
    TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
)


def url_parts(urls: CodedText) -> tuple[CodedText, CodedText]:
    """The host without `www.`, and the path unless it is the root."""
    parts = pc.extract_regex(urls.dictionary, URL)
    hosts = pc.replace_substring_regex(pc.utf8_lower(parts.field("host")), r"^www\.", "")
    paths = pc.utf8_rtrim(parts.field("path"), "/")
    host, path = (pc.if_else(pc.equal(part, ""), None, part) for part in (hosts, paths))
    return labelled(urls.indices, host), labelled(urls.indices, path)


def folders_of(pages: CodedText) -> CodedText:
    """The first part of each path that has more parts."""
    parts = pc.extract_regex(pages.dictionary, r"^(?P<folder>/[^/?]+)/")
    return labelled(pages.indices, pc.struct_field(parts, "folder"))


def referrer_attributes(
    referrers: CodedText, hosts: CodedText, own: Collection[str], guessed: Collection[str]
) -> dict[str, CodedText]:
    """Internal are the domains in `own` and the row's host's or, without a host, those guessed."""

    def kind(source: str | None, domain: str | None) -> str:
        inside = {*own, domain} if domain else {*own, *guessed}
        return "internal" if source and domain_of(source) in inside else _kind(source)

    referring_hosts, paths = url_parts(referrers)
    places, pairs = distinct_rows({"source": referring_hosts, "domain": derived(hosts, domain_of)})
    kinds = [kind(**pair) for pair in pairs.to_pylist()]
    return {
        "referrer_kind": labelled(places, kinds),
        "referrer": referring_hosts,
        "referrer_path": paths,
    }


def domain_of(host: str) -> str:
    return _split_host(host).top_domain_under_public_suffix or host.lower().removeprefix("www.")


def own_domains(follow_ups: Mapping[str, int]) -> set[str]:
    """The site's domains, given how many requests inside sessions name each referring host."""
    by_domain: dict[str, int] = {}
    for host, count in follow_ups.items():
        if _kind(host) == "other":
            by_domain[domain_of(host)] = by_domain.get(domain_of(host), 0) + count
    enough = max(1, OWN_SHARE * sum(by_domain.values()))
    return {domain for domain, count in by_domain.items() if count >= enough}


def _kind(host: str | None) -> str:
    if host is None:
        return "direct"
    if host in KNOWN_HOSTS:
        return KNOWN_HOSTS[host]
    parts = _split_host(host.removeprefix("www."))
    if parts.domain in SEARCH_ENGINES and parts.subdomain.rpartition(".")[2] in SEARCH_SUBDOMAINS:
        return "search"
    return "social" if parts.domain in SOCIAL_NETWORKS else "other"
