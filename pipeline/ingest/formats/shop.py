"""The web shop log of the ECML/PKDD 2005 Discovery Challenge."""

from pipeline.ingest.formats.log_formats import Preset

_FIELDS = "$msec;$remote_addr;$session_id;$request_uri"
SHOP = Preset("shop", (_FIELDS + ";$http_referer", _FIELDS))
