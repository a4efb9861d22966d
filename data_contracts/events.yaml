apiVersion: v3.1.0
kind: DataContract
id: clicksift-events
name: events
version: 1.0.0
status: active
schema:
  - name: events
    description: >-
      What a tracker reported beside page views. Bots and events outside any session are included;
      actions has those of people's sessions.
    dataGranularityDescription: One row per event that is no page view.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        description: The day of the event, in the project's time zone.
      - name: occurred_at
        logicalType: timestamp
        physicalType: timestamptz
        description: When it happened.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of the visitor.
      - name: name
        logicalType: string
        physicalType: varchar
        description: The event's name.
      - name: host
        logicalType: string
        physicalType: varchar
        description: The site's host; null if the source has none.
      - name: page
        logicalType: string
        physicalType: varchar
        description: The page on which it happened.
      - name: value
        logicalType: number
        physicalType: double
        description: What it is worth; null if the source gave no usable value, and for a repeat.
      - name: order_id
        logicalType: integer
        physicalType: bigint
        description: Keyed pseudonym of its order.
      - name: is_repeat
        logicalType: boolean
        physicalType: boolean
        description: Whether the visitor sent this event with this order before, as a reload does.
