apiVersion: v3.1.0
kind: DataContract
id: clicksift-predictions
name: predictions
version: 1.0.0
status: active
schema:
  - name: predictions
    description: The champion's probabilities. Empty on a day that has no earlier model.
    dataGranularityDescription: One row per landing and goal.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day of the landing.
      - name: session_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: The session.
      - name: probability
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The chance of reaching the goal, as known at the landing.
      - name: model_day
        logicalType: date
        physicalType: date
        required: true
        description: The last day that the model learned from.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        description: The goal's name; click is the one under [goal].
    quality:
      - name: the model is of an earlier day
        type: sql
        severity: error
        query: select count_if(model_day >= day) from {object}
        mustBeLessOrEqualTo: 0
        description: landings were scored by a model that had seen their day
