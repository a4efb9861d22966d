"""What a URL's query and fragment say: which page is meant, and which click led to it.

The patterns are written so that Python and Polars read them alike.
"""

import re
from collections.abc import Sequence

CLICK_IDS = (
    "gclid|gbraid|wbraid|gad_source|dclid|msclkid|yclid|fbclid|ttclid|twclid|li_fat_id|rdt_cid|"
    "sccid|epik|tblci|dicbo|irclickid|mc_eid"
)
TRACKING = (
    "(?:utm_|mtm_|pk_|piwik_|matomo_|hsa_|__hs|gad_|gtm_|fb_|vero_|oly_|_branch_|__cf_|wt[._]|"
    "ml_subscriber)[^=]*|_hsenc|_hsmi|hsctatracking|gclsrc|srsltid|_ga|_gl|_gac|mc_cid|mkt_tok|"
    "_kx|_ke|ck_subscriber_id|_openstat|ysclid|igshid|igsh|si|mibextid|trk|s_kwcid|ef_id|s_cid|"
    "cmpid|ncid|xtor|at_medium|at_campaign|ref|ref_src|ref_url|referr?er|_bhlid|cjevent|awc|irgwc"
)
CACHE_BUSTERS = "_|_t|_ts|_dc|_rsc|cb|cache_?bust(?:er)?|no_?cache|rand|rnd|timestamp|ver"
SESSION_IDS = "[a-z]*sess(?:ion)?_?id[a-z]*|cfid|cftoken|oscsid|zenid|[_a-z]*csrf[_a-z]*|_wpnonce"

_NAMES = "|".join([CLICK_IDS, TRACKING, CACHE_BUSTERS, SESSION_IDS])
_CLOCK_OR_CHANCE = r"1[0-9]{9}(?:[0-9]{3})?|0\.[0-9]{8,}"
NAMES_NO_PAGE = (
    f"(?is)^(?:(?:{_NAMES})(?:=.*)?"
    # These names are those of pages too, so the value decides.
    f"|(?:(?:[rt]|ts|time|random)=)?(?:{_CLOCK_OR_CHANCE})|(?:s|sid|session)=[0-9a-z]{{24,}}"
    "|v=[0-9.]+|)$"
)
"""Matches a whole `name=value`."""

SEPARATOR = r"&amp;|#[^?]*\??|\?"
"""What parts parameters as & does. A #/route may have a query of its own."""
HASH_ROUTE = r"^[^#]*#(?:!/?|/)([^?#&]*[^?#&/])"
CLICK_TAG = f"(?i)(?:^|[?&;])({CLICK_IDS})=[^&#]"
"""Of several, the last counts, as the latest click added it."""
NEXT_JS_FETCH = "(?:^|&)_rsc="

CAMPAIGN_TAGS = {
    "campaign_source": "(?i:utm_source)",
    "campaign_medium": "(?i:utm_medium)",
    "campaign_name": "(?i:utm_campaign)",
}
KEEP_ROUTE = "#"
"""The entry of `keep_parameters` that makes a #/route part of the page."""


def parameter_pattern(name: str) -> str:
    """Captures the value. The name is a pattern too."""
    return f"(?:^|[?&]|&amp;){name}=([^&#]+)"


def kept_patterns(names: Sequence[str]) -> dict[str, str]:
    return {name: parameter_pattern(re.escape(name)) for name in sorted({*names} - {KEEP_ROUTE})}
