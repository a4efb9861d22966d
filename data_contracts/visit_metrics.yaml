apiVersion: v3.1.0
kind: DataContract
id: clicksift-visit-metrics
name: visit_metrics
version: 1.0.0
status: active
schema:
  - name: visit_metrics
    description: >-
      How an earlier day's model of the visit so far did, on visits that had not met the goal yet.
      Estimated from up to 2,000 visits of each class.
    dataGranularityDescription: One row per day evaluated, goal and depth.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The day evaluated.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name.
      - name: depth
        logicalType: integer
        physicalType: integer
        required: true
        primaryKey: true
        description: The page view at which visits were scored, the 2nd, 3rd, 5th, 10th or 20th.
      - name: model_day
        logicalType: date
        physicalType: date
        required: true
        description: The last day that the model learned from.
      - name: visits
        logicalType: integer
        physicalType: bigint
        required: true
        description: Visits that got so far without meeting the goal.
      - name: reached
        logicalType: integer
        physicalType: bigint
        required: true
        description: Those that met it later.
      - name: auc
        logicalType: number
        physicalType: double
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The area under the ROC curve; null with one class.
      - name: auc_low
        logicalType: number
        physicalType: double
        description: The lower end of its 95% interval.
      - name: auc_high
        logicalType: number
        physicalType: double
        description: The upper end of that interval.
      - name: landing_auc
        logicalType: number
        physicalType: double
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The AUC of the champion's score at the landing, on the same visits.
      - name: rate
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The share of the visits that met the goal later.
      - name: mean_probability
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The share that the model expected.
      - name: log_loss
        logicalType: number
        physicalType: double
        required: true
        description: As in metrics.
