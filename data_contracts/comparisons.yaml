apiVersion: v3.1.0
kind: DataContract
id: clicksift-comparisons
name: comparisons
version: 1.0.0
status: active
schema:
  - name: comparisons
    description: Paired differences in AUC on the same landings. A day with one class has none.
    dataGranularityDescription: One row per day evaluated, goal and question.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The day evaluated.
      - name: question
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: >-
          What is on trial: patterns, retraining, history or champion.
      - name: model
        logicalType: string
        physicalType: varchar
        required: true
        description: The model that has it.
      - name: rival
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          The model that lacks it. champion_without_history is the champion told that every visitor
          is new.
      - name: auc_difference
        logicalType: number
        physicalType: double
        required: true
        description: The model's AUC less the rival's.
      - name: standard_error
        logicalType: number
        physicalType: double
        description: >-
          Of that difference, with visitors as the independent units; null if a class has under five
          landings.
      - name: difference_low
        logicalType: number
        physicalType: double
        description: The lower end of the 95% interval.
      - name: difference_high
        logicalType: number
        physicalType: double
        description: The upper end of the 95% interval.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name; click is the one under [goal].
