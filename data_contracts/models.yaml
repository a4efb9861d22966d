apiVersion: v3.1.0
kind: DataContract
id: clicksift-models
name: models
version: 1.0.0
status: active
schema:
  - name: models
    description: What was trained at the end of each day.
    dataGranularityDescription: One row per day, goal and model.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The last day of the window.
      - name: model
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: One of nb_original, nb_augmented, nb_pattern_only, champion and visit.
      - name: status
        logicalType: string
        physicalType: varchar
        required: true
        description: One of trained, base_rate (too little data for more) and none.
      - name: note
        logicalType: string
        physicalType: varchar
        description: Why the model was not trained, in a sentence.
      - name: first_day
        logicalType: date
        physicalType: date
        required: true
        description: The first day of the window.
      - name: clicks
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Landings of the window that reached the goal.
      - name: leaves
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Landings of the window that did not.
      - name: training_rows
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: The sampled landings, or moments of visits, that it learned from.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name; click is the one under [goal].
      - name: mean_value
        logicalType: number
        physicalType: double
        description: >-
          What a landing that reaches the goal is worth, with the window's largest value cut down to
          the next. Null if the goal has no values.
