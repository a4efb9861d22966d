apiVersion: v3.1.0
kind: DataContract
id: clicksift-landings
name: landings
version: 1.0.0
status: active
schema:
  - name: landings
    description: >-
      Sessions of people that start on a landing page, described by what was known at that moment.
    dataGranularityDescription: One row per landing, in order of visitor and start.
    customProperties:
      - property: openColumnPrefix
        value: a_
      - property: openColumnDescription
        value: An attribute from a further field of the source, or a_holiday.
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
        description: The session.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: Keyed pseudonym of the visitor.
      - name: started_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: The first page view.
      - name: clicked
        logicalType: boolean
        physicalType: boolean
        description: Whether a later page view meets the goal; null while one still may.
      - name: address_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the address. No model sees it.
      - name: a_day_phase
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          One of night, morning, afternoon and evening, six hours each on the project's clock.
      - name: a_hour
        logicalType: string
        physicalType: varchar
        description: >-
          The hour on the project's clock, from 0 to 23.
      - name: a_weekend
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          Whether the day is in the weekend: yes or no.
      - name: a_host
        logicalType: string
        physicalType: varchar
        description: The host of the first page view.
      - name: a_entry_page
        logicalType: string
        physicalType: varchar
        required: true
        description: The first page, or its pattern in pages.groups.
      - name: a_entry_folder
        logicalType: string
        physicalType: varchar
        description: The first part of the first page's path, like /docs, if more parts follow.
      - name: a_browser
        logicalType: string
        physicalType: varchar
        description: The browser's family, from the source's own column or else the user agent.
      - name: a_system
        logicalType: string
        physicalType: varchar
        description: The operating system's family.
      - name: a_device
        logicalType: string
        physicalType: varchar
        description: One of phone, tablet and desktop, or the source's own word.
      - name: a_brand
        logicalType: string
        physicalType: varchar
        description: The maker of a phone or tablet.
      - name: a_referrer_kind
        logicalType: string
        physicalType: varchar
        required: true
        description: One of direct, search, social, internal and other.
      - name: a_referrer
        logicalType: string
        physicalType: varchar
        description: The referrer's host, without www.
      - name: a_referrer_path
        logicalType: string
        physicalType: varchar
        description: The referrer's path, unless it is the root.
      - name: a_campaign_source
        logicalType: string
        physicalType: varchar
        description: The utm_source tag, in lower case.
      - name: a_campaign_medium
        logicalType: string
        physicalType: varchar
        description: The utm_medium tag, in lower case.
      - name: a_campaign
        logicalType: string
        physicalType: varchar
        description: The utm_campaign tag, in lower case.
      - name: a_channel
        logicalType: string
        physicalType: varchar
        description: >-
          Who sent the visitor: direct, organic search, paid search, social, paid social, email,
          ai, referral, internal or other.
      - name: a_network
        logicalType: string
        physicalType: varchar
        description: The /16 of an IPv4 address or the /32 of an IPv6 address.
      - name: a_earlier_visits
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          History: the visitor's earlier sessions, as a range.
      - name: a_earlier_clicks
        logicalType: string
        physicalType: varchar
        description: >-
          History: how many of those had a click; none, some, most or all. Null for a new visitor,
          like the rest.
      - name: a_earlier_pages
        logicalType: string
        physicalType: varchar
        description: >-
          History: the page views of those sessions, as a range.
      - name: a_last_visit
        logicalType: string
        physicalType: varchar
        description: >-
          History: whether the last session clicked or left.
      - name: a_last_visit_pages
        logicalType: string
        physicalType: varchar
        description: >-
          History: the last session's page views, as a range.
      - name: a_last_exit
        logicalType: string
        physicalType: varchar
        description: >-
          History: whether the last session ended on this page or another page.
      - name: a_last_host
        logicalType: string
        physicalType: varchar
        description: >-
          History: whether the last session began on this host or another host.
      - name: a_time_away
        logicalType: string
        physicalType: varchar
        description: >-
          History: the time since the last session ended, as a range.
      - name: a_first_channel
        logicalType: string
        physicalType: varchar
        description: >-
          History: the channel of the first of those sessions.
      - name: a_last_channel
        logicalType: string
        physicalType: varchar
        description: >-
          History: the channel of the last session.
      - name: a_earlier_purchases
        logicalType: string
        physicalType: varchar
        description: >-
          History: how many of those sessions had a purchase; 1 or 2+, and null for none.
      - name: a_basket
        logicalType: string
        physicalType: varchar
        description: >-
          History: abandoned, or abandoned at checkout, if no purchase followed a filled basket.
    quality:
      - name: the day has landings
        type: sql
        severity: warning
        query: select (count(*) = 0)::int from {object}
        mustBeLessOrEqualTo: 0
        description: day has no landing; check goal.landing and the bots in sessions
