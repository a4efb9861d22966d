"""Who sent the visitor: by an advertiser's click id, else the campaign tags, else the referrer."""

import re

from pipeline.attributes.referrers import OwnDomains, kind_of_source, url_parts

# Each of these is added to advertisements only.
PAID_CLICKS = {
    **dict.fromkeys(("gclid", "gbraid", "wbraid", "gad_source", "msclkid", "yclid"), "paid search"),
    **dict.fromkeys(("ttclid", "twclid", "li_fat_id", "rdt_cid", "sccid", "epik"), "paid social"),
    **dict.fromkeys(("dclid", "tblci", "dicbo"), "other"),
}
# These are added to any link, so they tell no more than a referrer.
OTHER_CLICKS = {"fbclid": "social", "mc_eid": "email", "irclickid": "referral"}
CHANNEL_OF_SITE = {
    "search": "organic search",
    "social": "social",
    "ai": "ai",
    "email": "email",
    "internal": "internal",
}
UNTAGGED = frozenset({"", "direct", "(direct)", "none", "(none)", "(not set)", "(data deleted)"})
PAID = re.compile(r"\b(cp[acmv]|ppc|sem|paid\w*|ads?|retargeting|display|banner)\b")
PAID_BY_CLICK = re.compile(r"\b(cpc|ppc|sem)\b|search")
EMAIL = re.compile(r"\b(e ?mail|mail(ing)?|newsletters?)\b")
SOCIAL = re.compile(r"social|\bsm\b")
REFERRAL = re.compile(r"\b(referral|link|app|affiliates?)\b")


def campaign_tags(*tags: str | None) -> tuple[str | None, ...]:
    """In lower case, so that `Newsletter` and `newsletter` are one source."""
    return tuple(tag and tag.strip().lower() for tag in tags)


def channel(
    own: OwnDomains,
    referrer: str | None,
    host: str | None,
    campaign_source: str | None,
    campaign_medium: str | None,
    click_tag: str | None,
) -> tuple[str]:
    source, medium = (
        "" if tag is None or tag in UNTAGGED else tag
        for tag in campaign_tags(campaign_source, campaign_medium)
    )
    named, referring = url_parts(source)[0], url_parts(referrer)[0]
    kind = kind_of_source(own, named, host)
    if kind is None and (referring_kind := kind_of_source(own, referring, host)) != "internal":
        kind = referring_kind
    if paid := PAID_CLICKS.get(click_tag or ""):
        return ("paid social" if kind == "social" else paid,)
    if tagged := _by_tags(_words(source), _words(medium), kind):
        return (tagged,)
    if found := CHANNEL_OF_SITE.get(kind or "") or OTHER_CLICKS.get(click_tag or ""):
        return (found,)
    if source or medium:
        is_link = REFERRAL.search(_words(medium)) or (not medium and (referring or "." in source))
        return ("referral" if is_link else "other",)
    return ("direct" if not referring else "internal" if own.hold(referring, host) else "referral",)


def _by_tags(source: str, medium: str, kind: str | None) -> str | None:
    if PAID.search(medium):
        if kind == "social" or SOCIAL.search(medium):
            return "paid social"
        is_search = PAID_BY_CLICK.search(medium) or (kind == "search" and "paid" in medium)
        return "paid search" if is_search else "other"
    if EMAIL.search(medium) or (not medium and EMAIL.search(source)):
        return "email"
    if SOCIAL.search(medium):
        return "social"
    # Some tag their unpaid posts as organic, and GA4 files some assistants under it.
    return "organic search" if "organic" in medium and kind not in ("social", "ai") else None


def _words(tag: str) -> str:
    return re.sub(r"[\W_]+", " ", tag)
