apiVersion: v3.1.0
kind: DataContract
id: clicksift-actions
name: actions
version: 1.0.0
status: active
schema:
  - name: actions
    description: >-
      What people did in their sessions. Assets, errors, prefetches and repeated orders are left
      out.
    dataGranularityDescription: One row per page view, event or other request of a person's session.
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
      - name: occurred_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: When it happened.
      - name: step
        logicalType: integer
        physicalType: integer
        required: true
        description: >-
          Its place in the session. The first page view is 1, and an event just before it is 0 or
          less.
      - name: kind
        logicalType: string
        physicalType: varchar
        required: true
        description: One of pageview, event and request.
      - name: host
        logicalType: string
        physicalType: varchar
        description: The site's host; null if the log has none.
      - name: page
        logicalType: string
        physicalType: varchar
        description: The page, named as in sessions.
      - name: name
        logicalType: string
        physicalType: varchar
        description: An event's name, or a request's method; null for a page view.
      - name: value
        logicalType: number
        physicalType: double
        description: What an event is worth.
