"""The formats, in the order in which they are tried. Each is named by the `format` setting."""

from collections.abc import Callable
from difflib import get_close_matches

from pipeline.errors import UsageError
from pipeline.ingest.formats import access_logs, cloudfront, ga4, log_formats
from pipeline.ingest.formats.balancers import ALB, ELB
from pipeline.ingest.formats.caddy import CADDY
from pipeline.ingest.formats.cloudflare import CLOUDFLARE
from pipeline.ingest.formats.containers import in_any_container
from pipeline.ingest.formats.dialect import PLAIN
from pipeline.ingest.formats.iis import IIS
from pipeline.ingest.formats.reader import Reader
from pipeline.ingest.formats.sample import Sample
from pipeline.ingest.formats.shop import SHOP
from pipeline.ingest.formats.snowplow import SNOWPLOW
from pipeline.ingest.formats.traefik import TRAEFIK
from pipeline.settings.sources import Source

Recogniser = Callable[[Sample, Source], Reader | None]
"""None if the sample is of another format; DataError if it is of this one, but cannot be read."""

TEXT_LOGS: dict[str, Recogniser] = {
    **dict.fromkeys(access_logs.STOCK, access_logs.recognise),
    "alb": ALB,
    "elb": ELB,
    "shop": SHOP,
}
NAMED_COLUMNS: dict[str, Recogniser] = {
    "ga4": ga4.recognise,
    "caddy": in_any_container(CADDY),
    "traefik": in_any_container(TRAEFIK),
    "cloudflare": in_any_container(CLOUDFLARE),
    "iis": in_any_container(IIS),
    "cloudfront": cloudfront.recognise,
    "snowplow": in_any_container(SNOWPLOW),
    **dict.fromkeys(("w3c", "table"), in_any_container(PLAIN)),
}
FORMATS = TEXT_LOGS | NAMED_COLUMNS


def recognisers(source: Source) -> list[Recogniser]:
    if source.log_format:
        return [log_formats.recognise]
    families = {"auto": FORMATS, "table": NAMED_COLUMNS, "w3c": NAMED_COLUMNS}
    if source.format in families:
        return list(dict.fromkeys(families[source.format].values()))
    if source.format in FORMATS:
        return [FORMATS[source.format]]
    nearest = get_close_matches(source.format.lower(), FORMATS, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"known are {', '.join(FORMATS)}."
    raise UsageError(f'format = "{source.format}" under [[sources]] is no format; {hint}')
