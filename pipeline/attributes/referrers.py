"""The referrer's host and path, and whether it is the site itself."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pipeline.attributes.sites import domain_of, kind_of_site

URL = re.compile(r"(?:(?:[\w+.-]*:)?//)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)[^/?#]*([^?#]*)")
OWN_SHARE = 0.25


class OwnDomains(NamedTuple):
    """The site's domains, beside that of a landing's own host."""

    named: Collection[str] = ()
    guessed: Collection[str] = ()
    """These count only for landings without a host."""

    def hold(self, site: str, host: str | None) -> bool:
        domain = domain_of(site)
        return domain in self.named or (
            domain == domain_of(host) if host else domain in self.guessed
        )


def url_parts(url: str | None) -> tuple[str | None, str | None]:
    """The host without `www.`, and the path unless it is the root."""
    if not (parts := url and URL.match(url)):
        return None, None
    return parts[1].lower().removeprefix("www.") or None, parts[2].rstrip("/") or None


def kind_of_source(own: OwnDomains, site: str | None, host: str | None) -> str | None:
    """internal, or else the kind of site, if it is of a known kind."""
    return site and ("internal" if own.hold(site, host) else kind_of_site(site))


def referrer_parts(
    own: OwnDomains, referrer: str | None, host: str | None
) -> tuple[str | None, ...]:
    """Its kind, host and path."""
    site, path = url_parts(referrer)
    kind = kind_of_source(own, site, host) if site else "direct"
    return kind if kind in ("direct", "internal", "search", "social") else "other", site, path


def guess_own_domains(follow_ups: Mapping[str, int]) -> list[str]:
    """The site's domains, given how many requests inside sessions name each referring host."""
    by_domain: Counter[str] = Counter()
    for host, count in follow_ups.items():
        if not kind_of_site(host):
            by_domain[domain_of(host)] += count
    enough = max(1, OWN_SHARE * by_domain.total())
    return sorted(domain for domain, count in by_domain.items() if count >= enough)
