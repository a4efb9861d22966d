apiVersion: v3.1.0
kind: DataContract
id: clicksift-pattern-results
name: pattern_results
version: 1.0.0
status: active
schema:
  - name: pattern_results
    description: >-
      The patterns that a day's report shows, measured on landings after those in which they were
      found.
    dataGranularityDescription: One row per day and pattern shown.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day of the report.
      - name: target
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          Whom the pattern marks: clickers or leavers.
      - name: items
        logicalType: array
        physicalType: varchar[]
        required: true
        description: Its conditions, as in patterns.
      - name: words
        logicalType: string
        physicalType: varchar
        required: true
        description: The same in plain words.
      - name: status
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          One of new, holding, faded, unclear (too few landings to tell) and untested (found on this
          very day).
      - name: first_found_on
        logicalType: date
        physicalType: date
        required: true
        description: >-
          The first of the last 21 searches that found it, or a pattern of nearly the same landings.
      - name: times_found
        logicalType: integer
        physicalType: integer
        required: true
        description: How many of those searches did.
      - name: found_click_lift
        logicalType: number
        physicalType: double
        required: true
        description: Its click lift in the window where it was last found.
      - name: first_day
        logicalType: date
        physicalType: date
        required: true
        description: >-
          The first day measured. On a thin site it is earlier than day, and the figures include
          days that were searched.
      - name: landings
        logicalType: integer
        physicalType: bigint
        required: true
        description: >-
          Labelled landings that match; on a busy day, an estimate from a sample of visitors.
      - name: visitors
        logicalType: integer
        physicalType: bigint
        required: true
        description: Their distinct visitors.
      - name: click_rate
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The share of them with a click.
      - name: click_lift
        logicalType: number
        physicalType: double
        required: true
        description: That rate over the click rate of all landings. It is under 1 for leavers.
      - name: click_lift_low
        logicalType: number
        physicalType: double
        required: true
        description: The lower end of its 95% interval, which allows for returning visitors.
      - name: click_lift_high
        logicalType: number
        physicalType: double
        required: true
        description: The upper end of that interval.
      - name: sql
        logicalType: string
        physicalType: varchar
        required: true
        description: The query that lists the matching sessions.
