apiVersion: v3.1.0
kind: DataContract
id: clicksift-checks
name: checks
version: 1.0.0
status: active
schema:
  - name: checks
    description: The results of the checks on what is published.
    dataGranularityDescription: One row per day, table and expectation, and per goal where it has one.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        description: The day checked.
      - name: table_name
        logicalType: string
        physicalType: varchar
        description: The table checked.
      - name: expectation
        logicalType: string
        physicalType: varchar
        description: What was expected.
      - name: passed
        logicalType: boolean
        physicalType: boolean
        description: Whether it held.
      - name: blocking
        logicalType: boolean
        physicalType: boolean
        description: Whether a failure stops the day; if not, it is a warning in the report.
      - name: observed
        logicalType: number
        physicalType: double
        description: The number measured, usually a count of offending rows; null if it is none.
      - name: detail
        logicalType: string
        physicalType: varchar
        description: What happened, in words; null if the check passed on all rows.
      - name: goal
        logicalType: string
        physicalType: varchar
        description: The goal whose rows were checked; null if the table is the same for all goals.
