apiVersion: v3.1.0
kind: DataContract
id: clicksift-outcomes
name: outcomes
version: 1.0.0
status: active
schema:
  - name: outcomes
    description: >-
      Whether each landing met each goal. The goal click repeats landings.clicked.
    dataGranularityDescription: One row per landing and goal.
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
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        description: The goal's name.
      - name: visitor_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: Keyed pseudonym of the visitor.
      - name: reached
        logicalType: boolean
        physicalType: boolean
        description: >-
          Whether the session met the goal; null while it still may, and if it is anonymous.
      - name: reached_at
        logicalType: timestamp
        physicalType: timestamptz
        description: When it first did; null for the goal click.
      - name: reached_step
        logicalType: integer
        physicalType: integer
        description: The step of actions at which it first did; null for the goal click.
      - name: value
        logicalType: number
        physicalType: double
        description: The sum of the values of the events that met the goal; null if none has one.
