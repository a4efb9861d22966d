apiVersion: v3.1.0
kind: DataContract
id: clicksift-sessions
name: sessions
version: 1.0.0
status: active
schema:
  - name: sessions
    description: Visits, those of bots included. The entry columns describe the first page view.
    dataGranularityDescription: One row per session, on the day that it starts.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day on which the session starts, in the project's time zone.
      - name: session_id
        logicalType: integer
        physicalType: bigint
        required: true
        primaryKey: true
        logicalTypeOptions: { minimum: 0 }
        description: A stable hash of the visitor and the start.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Keyed pseudonym of the visitor.
      - name: started_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: The first page view.
      - name: ended_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: The last page view.
      - name: pageview_count
        logicalType: integer
        physicalType: integer
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: The number of page views.
      - name: pages
        logicalType: array
        physicalType: varchar[]
        required: true
        description: The pages in order; the first 1,000 at most.
      - name: bot_reason
        logicalType: string
        physicalType: varchar
        description: Why this is taken for a machine; null for people.
      - name: is_landing
        logicalType: boolean
        physicalType: boolean
        required: true
        description: Whether the first page matches goal.landing.
      - name: clicked
        logicalType: boolean
        physicalType: boolean
        description: >-
          Whether a later page view meets the goal; null while one still may, and if it is anonymous.
      - name: address_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the address at entry.
      - name: network
        logicalType: string
        physicalType: varchar
        description: >-
          The /16 (IPv6: /32) at entry.
      - name: host
        logicalType: string
        physicalType: varchar
        description: The host at entry.
      - name: entry_page
        logicalType: string
        physicalType: varchar
        required: true
        description: The first page.
      - name: exit_page
        logicalType: string
        physicalType: varchar
        required: true
        description: The last page.
      - name: referrer
        logicalType: string
        physicalType: varchar
        description: The referrer at entry.
      - name: user_agent
        logicalType: string
        physicalType: varchar
        description: The user agent at entry.
      - name: campaign_source
        logicalType: string
        physicalType: varchar
        description: The utm_source tag at entry.
      - name: campaign_medium
        logicalType: string
        physicalType: varchar
        description: The utm_medium tag at entry.
      - name: campaign_name
        logicalType: string
        physicalType: varchar
        description: The utm_campaign tag at entry.
      - name: properties
        logicalType: string
        physicalType: varchar
        description: Further fields at entry, as a flat JSON object of texts.
      - name: click_tag
        logicalType: string
        physicalType: varchar
        description: The name of an advertiser's click id at entry, like gclid.
      - name: source
        logicalType: integer
        physicalType: smallint
        description: Which of the sources in the settings the entry was read for, counted from 0.
      - name: is_anonymous
        logicalType: boolean
        physicalType: boolean
        description: >-
          Whether the page view has no identity at all, so that nobody can tell what followed.
      - name: active_until
        logicalType: timestamp
        physicalType: timestamptz
        description: The last page view or event.
      - name: events
        logicalType: array
        physicalType: varchar[]
        description: The distinct names of its events, sorted; null if it has none.
      - name: order_value
        logicalType: number
        physicalType: double
        description: >-
          The sum of the values of its events that name an order or are called purchase; null if
          none has one.
    quality:
      - name: ended_at is not before started_at
        type: sql
        severity: error
        query: select count_if(ended_at < started_at) from {object}
        mustBeLessOrEqualTo: 0
        description: sessions end before they start
      - name: clicked needs a second page view
        type: sql
        severity: error
        query: select count_if(clicked and pageview_count < 2) from {object}
        mustBeLessOrEqualTo: 0
        description: sessions of one page view are labelled as clicks
      - name: some sessions are people
        type: sql
        severity: warning
        query: select case when count(bot_reason) = count(*) then count(*) end from {object}
        mustBeLessOrEqualTo: 0
        description: sessions were found, and all are flagged as bots
