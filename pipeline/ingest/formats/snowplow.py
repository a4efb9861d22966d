"""Snowplow's table of atomic events."""

from pipeline.ingest.formats.dialect import Dialect

SNOWPLOW = Dialect(
    name="snowplow",
    is_in=lambda sample: sample.has_column("collector_tstamp", "derived_tstamp"),
    columns={
        "time": "derived_tstamp collector_tstamp",
        "page": "page_urlpath",
        "query": "page_urlquery",
        "host": "page_urlhost",
        "session": "domain_sessionid",
        "accept_language": "br_lang",
        "campaign_source": "mkt_source",
        "campaign_medium": "mkt_medium",
        "campaign_name": "mkt_campaign",
        # A structured event is named by its action.
        "event": "se_action event_name event",
        "value": "tr_total_base tr_total se_value",
        "order": "tr_orderid",
    },
    time_zone="UTC",
)
