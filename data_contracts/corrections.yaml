apiVersion: v3.1.0
kind: DataContract
id: clicksift-corrections
name: corrections
version: 1.0.0
status: active
schema:
  - name: corrections
    description: >-
      What only a visitor's other requests can tell of a request. Sessions, pageviews and events
      apply it.
    dataGranularityDescription: One row per request or event that is not what it seems alone.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day of the request, in the project's time zone.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: Keyed pseudonym of the visitor.
      - name: occurred_at
        logicalType: timestamp
        physicalType: timestamptz
        required: true
        description: When the request was made.
      - name: position
        logicalType: integer
        physicalType: bigint
        required: true
        description: With the visitor and the time, the row of requests.
      - name: reason
        logicalType: string
        physicalType: varchar
        required: true
        description: The rule that applies.
      - name: kind
        logicalType: string
        physicalType: varchar
        description: Its true kind; null if that is unchanged.
      - name: seen_at
        logicalType: timestamp
        physicalType: timestamptz
        description: When a prefetched page was shown.
      - name: page
        logicalType: string
        physicalType: varchar
        description: The page's usual spelling, if this request used another.
