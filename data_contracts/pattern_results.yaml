apiVersion: v3.1.0
kind: DataContract
id: clicksift-pattern-results
name: pattern_results
version: 1.0.0
status: active
schema:
  - name: pattern_results
    description: >-
      The findings that a day's report shows, measured against like landings.
    dataGranularityDescription: One row per day, goal and finding shown.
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
          Whom the pattern marks: clickers, who reach the goal, or leavers, who do not.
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
        description: Its lift in the window where it was last found.
      - name: first_day
        logicalType: date
        physicalType: date
        required: true
        description: >-
          The first day measured. Unless the site is busy it is earlier than day, and the figures
          include days that were searched.
      - name: landings
        logicalType: integer
        physicalType: bigint
        required: true
        description: >-
          Labelled landings that match; on a busy day, an estimate from a sample.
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
        description: The share of them that reached the goal.
      - name: click_lift
        logicalType: number
        physicalType: double
        required: true
        description: That rate over that of all landings. It is under 1 for leavers.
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
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        description: The goal's name; click is the one under [goal].
      - name: rank
        logicalType: integer
        physicalType: integer
        description: The place in the goal's list, by what is at stake; faded findings come last.
      - name: landing_share
        logicalType: number
        physicalType: double
        description: The group's share of all landings measured.
      - name: goal_share
        logicalType: number
        physicalType: double
        description: Its share of those that reached the goal.
      - name: like_rate
        logicalType: number
        physicalType: double
        description: >-
          The rate of like landings: those outside the group that have the same host and entry page,
          and match the same findings of those above it.
      - name: at_stake
        logicalType: number
        physicalType: double
        description: Goals a week above (+) or below (-) what like landings give.
      - name: at_stake_low
        logicalType: number
        physicalType: double
        description: The lower end of its 95% interval.
      - name: at_stake_high
        logicalType: number
        physicalType: double
        description: The upper end of that interval.
      - name: value_at_stake
        logicalType: number
        physicalType: double
        description: >-
          The same in value, with the largest 1% of values cut down to the next; null if the goal
          has no values.
      - name: value_at_stake_low
        logicalType: number
        physicalType: double
        description: The lower end of its 95% interval.
      - name: value_at_stake_high
        logicalType: number
        physicalType: double
        description: The upper end of that interval.
