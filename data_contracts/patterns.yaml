apiVersion: v3.1.0
kind: DataContract
id: clicksift-patterns
name: patterns
version: 1.0.0
status: active
schema:
  - name: patterns
    description: >-
      Patterns that mark who reaches a goal and who does not, measured on the days in which they
      were found.
    dataGranularityDescription: One row per selected pattern of a goal and a day's window.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The last day of the window.
      - name: target
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: >-
          Whom the pattern marks: clickers, who reach the goal, or leavers, who do not.
      - name: rank
        logicalType: integer
        physicalType: integer
        required: true
        primaryKey: true
        logicalTypeOptions: { minimum: 1 }
        description: >-
          The place within the target: findings first, each group by information gain.
      - name: items
        logicalType: array
        physicalType: varchar[]
        required: true
        description: >-
          Conditions that all hold, like device=phone for the column a_device,
          language=(missing), roinbh in [10, 25), entry_page is not / or
          entry_page in ["/a", "/b"].
      - name: is_finding
        logicalType: boolean
        physicalType: boolean
        required: true
        description: >-
          Whether it is fit to show: it differs from like landings, and neither chance nor a few
          addresses explain that.
      - name: coverage
        logicalType: integer
        physicalType: integer
        description: >-
          The lowest coverage at which the thesis's models use it; null if they do not.
      - name: first_day
        logicalType: date
        physicalType: date
        required: true
        description: The first day of the window, which is longer on a thin site.
      - name: landings
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Landings of the window that match; an estimate where the window was sampled.
      - name: positives
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Sampled landings that match and belong to the target.
      - name: negatives
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Sampled landings that match and do not.
      - name: addresses
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: >-
          Distinct addresses among the positives; visitors where the source has no addresses.
      - name: rate
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: >-
          The target's share of the matching landings: of clicks for clickers, of leaves for
          leavers.
      - name: base_rate
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The target's share of all landings in the window.
      - name: lift
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: The rate over the base rate.
      - name: lift_low
        logicalType: number
        physicalType: double
        required: true
        description: >-
          The lower end of the lift's 95% interval, which does not allow for the search.
      - name: lift_high
        logicalType: number
        physicalType: double
        required: true
        description: The upper end of that interval.
      - name: information_gain
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: What matching tells of the label, in bits.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name; click is the one under [goal].
