apiVersion: v3.1.0
kind: DataContract
id: clicksift-checks
name: checks
version: 1.0.0
status: active
schema:
  - name: checks
    description: The results of the contracts' checks on what is published.
    dataGranularityDescription: One row per day, table and expectation.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day checked.
      - name: table_name
        logicalType: string
        physicalType: varchar
        required: true
        description: The table checked.
      - name: expectation
        logicalType: string
        physicalType: varchar
        required: true
        description: What the contract promises.
      - name: passed
        logicalType: boolean
        physicalType: boolean
        required: true
        description: Whether the promise held.
      - name: blocking
        logicalType: boolean
        physicalType: boolean
        required: true
        description: Whether a failure stops the day; if not, it is a warning in the report.
      - name: observed
        logicalType: number
        physicalType: double
        required: true
        description: The number measured, usually a count of offending rows.
      - name: detail
        logicalType: string
        physicalType: varchar
        description: What a failure means, in words.
