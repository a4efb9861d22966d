apiVersion: v3.1.0
kind: DataContract
id: clicksift-requests
name: requests
version: 2.0.0
status: active
schema:
  - name: requests
    description: >-
      The record from which all else is derived. Addresses and cookies are keyed pseudonyms.
    dataGranularityDescription: One row per accepted line.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day of the request, in the project's time zone.
      - name: occurred_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: When the request was made.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: >-
          Keyed pseudonym of the visitor field; else of the cookie; else of the session id; else of
          the user agent with the address, or with the /64 of an IPv6 address.
      - name: address_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the client's address.
      - name: subnet_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the /64 of an IPv6 address; null for IPv4.
      - name: cookie_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the cookie.
      - name: session_key
        logicalType: integer
        physicalType: bigint
        description: >-
          Keyed pseudonym of a session id given by the source, which stands in for the gap rule.
      - name: network
        logicalType: string
        physicalType: varchar
        description: The /16 of an IPv4 address or the /32 of an IPv6 address, like 192.0.0.0/16.
      - name: host
        logicalType: string
        physicalType: varchar
        description: >-
          The site's host in lower case, without its port; null if the log has none, and
          ip.invalid if it is an address.
      - name: page
        logicalType: string
        physicalType: varchar
        description: >-
          The decoded path, without query, secrets or trailing slash; null if the request named none.
      - name: query
        logicalType: string
        physicalType: varchar
        description: >-
          The query parameters that the source keeps because they name the page, like id=124.
      - name: method
        logicalType: string
        physicalType: varchar
        description: The HTTP method; null if the source has none.
      - name: status
        logicalType: integer
        physicalType: smallint
        description: The HTTP status; null if the source has none.
      - name: purpose
        logicalType: string
        physicalType: varchar
        description: >-
          What the request said it was for: prefetch (fetched ahead, and perhaps shown later), frame,
          resource (fetched by a page), page (HTML that was navigated to), download, or null.
      - name: referrer
        logicalType: string
        physicalType: varchar
        description: The referring URL, decoded, without query, fragment, credentials or secrets.
      - name: user_agent
        logicalType: string
        physicalType: varchar
        description: The user agent, with escapes undone, and without secrets.
      - name: campaign_source
        logicalType: string
        physicalType: varchar
        description: The utm_source tag, in lower case.
      - name: campaign_medium
        logicalType: string
        physicalType: varchar
        description: The utm_medium tag, in lower case.
      - name: campaign_name
        logicalType: string
        physicalType: varchar
        description: The utm_campaign tag, in lower case.
      - name: properties
        logicalType: string
        physicalType: varchar
        description: Further fields that models may use, as a flat JSON object of texts.
      - name: route_id
        logicalType: integer
        physicalType: bigint
        description: >-
          Keyed pseudonym of the query and #/route that name the page, without tracking tags, cache
          busters and session ids; null if nothing is left.
      - name: click_tag
        logicalType: string
        physicalType: varchar
        description: >-
          The name of an advertiser's click id in the query, like gclid; never its value.
      - name: is_anonymous
        logicalType: boolean
        physicalType: boolean
        description: >-
          True if the row has no identity at all, so that it is a visitor of its own.
      - name: event
        logicalType: string
        physicalType: varchar
        description: >-
          The name of a tracker's event; null for a request or a page view.
      - name: value
        logicalType: number
        physicalType: double
        description: >-
          What the event is worth, as logged; null if that is missing, negative or no number.
      - name: order_id
        logicalType: integer
        physicalType: bigint
        description: >-
          Keyed pseudonym of the event's order; null if it is missing or a filler like (not set).
      - name: source
        logicalType: integer
        physicalType: smallint
        description: >-
          Which of the sources in the settings the row was read for, counted from 0.
      - name: server
        logicalType: string
        physicalType: varchar
        required: true
        description: The name of the log without its dates and rotation suffixes.
      - name: position
        logicalType: integer
        physicalType: bigint
        required: true
        description: >-
          Orders requests of the same instant: by line within a log, by content between logs.
      - name: stretch_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: The row of files that this line belongs to.
    quality:
      - name: status is an HTTP status
        type: sql
        severity: warning
        query: select count_if(status not between 100 and 599 and status != 0) from {object}
        mustBeLessOrEqualTo: 0
        description: requests have a status outside 100 to 599
      - name: no address carries most traffic
        type: sql
        severity: warning
        # Such an address has the commonest last byte, and is the median of those that have it.
        query: >-
          select case when count(*) >= 100 and count(*) > (select count(*) from {object}) / 2
          and count(distinct user_agent) >= 5 then count(*) end from {object}
          where address_id = (select quantile_disc(address_id, 0.5) from {object}
          where address_id & 255 = (select address_id & 255 from {object}
          where address_id is not null group by all order by count(*) desc, 1 limit 1))
        mustBeLessOrEqualTo: 0
        description: >-
          requests come from one address under many user agents; if it is a proxy, set
          trusted_proxies
