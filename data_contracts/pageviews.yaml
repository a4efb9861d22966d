apiVersion: v3.1.0
kind: DataContract
id: clicksift-pageviews
name: pageviews
version: 1.0.0
status: active
schema:
  - name: pageviews
    description: >-
      The pages that were shown, without assets, downloads, API calls, or what a page fetched by
      itself. Bots are included.
    dataGranularityDescription: One row per page view.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        description: The day of the page view, in the project's time zone.
      - name: occurred_at
        logicalType: timestamp
        physicalType: timestamptz
        description: When the page was requested.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the visitor.
      - name: host
        logicalType: string
        physicalType: varchar
        description: The site's host; null if the log has none.
      - name: page
        logicalType: string
        physicalType: varchar
        description: >-
          The path, then any kept query parameters, then # and a code for any other query or route.
      - name: page_group
        logicalType: string
        physicalType: varchar
        description: The first pattern of pages.groups that the page matches, or else the page.
      - name: method
        logicalType: string
        physicalType: varchar
        description: The HTTP method; null if the source has none.
      - name: status
        logicalType: integer
        physicalType: smallint
        description: The HTTP status; null if the source has none.
      - name: referrer
        logicalType: string
        physicalType: varchar
        description: The referring URL, without its query.
      - name: user_agent
        logicalType: string
        physicalType: varchar
        description: The user agent.
