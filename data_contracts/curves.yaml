apiVersion: v3.1.0
kind: DataContract
id: clicksift-curves
name: curves
version: 1.0.0
status: active
schema:
  - name: curves
    description: Points for drawing each model's curves. A day with one class has none.
    dataGranularityDescription: One row per day evaluated, goal, model, curve and point.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The day evaluated.
      - name: model
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: As in metrics.
      - name: curve
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: One of roc, precision_recall, calibration and lift.
      - name: point
        logicalType: integer
        physicalType: integer
        required: true
        primaryKey: true
        description: The point's place on the curve, from 1.
      - name: x
        logicalType: number
        physicalType: double
        required: true
        description: >-
          By curve: the false positive rate, the recall, the mean probability, or the decile (1
          scores highest).
      - name: y
        logicalType: number
        physicalType: double
        required: true
        description: >-
          By curve: the true positive rate, the precision, the click rate, or the lift.
      - name: landings
        logicalType: number
        physicalType: double
        required: true
        description: The landings behind the point. Tied scores are shared between deciles.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name; click is the one under [goal].
