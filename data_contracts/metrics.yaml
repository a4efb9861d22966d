apiVersion: v3.1.0
kind: DataContract
id: clicksift-metrics
name: metrics
version: 1.0.0
status: active
schema:
  - name: metrics
    description: >-
      How each model of an earlier day did on a day's labelled landings. What is undefined is null.
    dataGranularityDescription: One row per day evaluated, goal and model.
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
        description: One of baseline, nb_original, nb_augmented, nb_pattern_only and champion.
      - name: model_day
        logicalType: date
        physicalType: date
        required: true
        description: The last day that the model learned from.
      - name: status
        logicalType: string
        physicalType: varchar
        required: true
        description: One of trained, last_good (an older model stood in) and base_rate.
      - name: note
        logicalType: string
        physicalType: varchar
        description: Why the status is not trained, or the day has no labels, in a sentence.
      - name: landings
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Landings with a label.
      - name: clicks
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Those that reached the goal. In these columns, a click is any goal.
      - name: auc
        logicalType: number
        physicalType: double
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The area under the ROC curve.
      - name: auc_low
        logicalType: number
        physicalType: double
        description: The lower end of its 95% interval, with visitors as the independent units.
      - name: auc_high
        logicalType: number
        physicalType: double
        description: The upper end of that interval.
      - name: pr_auc
        logicalType: number
        physicalType: double
        description: The area under the precision-recall curve, as average precision.
      - name: log_loss
        logicalType: number
        physicalType: double
        logicalTypeOptions: { minimum: 0 }
        description: >-
          The mean negative natural logarithm of the probability given to what happened.
      - name: base_log_loss
        logicalType: number
        physicalType: double
        description: The log loss of giving every landing the threshold as its probability.
      - name: click_rate
        logicalType: number
        physicalType: double
        description: The share of landings with a click.
      - name: mean_probability
        logicalType: number
        physicalType: double
        description: The click rate that the model expected.
      - name: calibration_error
        logicalType: number
        physicalType: double
        description: >-
          The mean gap between expected and actual click rate, over tenths of the landings by score.
      - name: threshold
        logicalType: number
        physicalType: double
        required: true
        description: >-
          The click rate of the model's window. A higher probability counts as predicting a click.
      - name: click_precision
        logicalType: number
        physicalType: double
        description: The share of predicted clicks that were clicks.
      - name: click_recall
        logicalType: number
        physicalType: double
        description: The share of clicks that were predicted.
      - name: leave_precision
        logicalType: number
        physicalType: double
        description: The share of predicted leaves that were leaves.
      - name: leave_recall
        logicalType: number
        physicalType: double
        description: The share of leaves that were predicted.
      - name: weighted_f
        logicalType: number
        physicalType: double
        description: The two classes' F-measures, weighted by their sizes.
      - name: trivial_weighted_f
        logicalType: number
        physicalType: double
        description: The weighted F of always predicting the larger class.
      - name: goal
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The goal's name; click is the one under [goal].
      - name: value_per_landing
        logicalType: number
        physicalType: double
        description: What the labelled landings were worth, each. Null if the goal has no values.
      - name: value_low
        logicalType: number
        physicalType: double
        description: The lower end of its 95% interval, which leaves out the day's largest value.
      - name: value_high
        logicalType: number
        physicalType: double
        description: The upper end, which counts the largest value twice.
      - name: expected_value_per_landing
        logicalType: number
        physicalType: double
        description: mean_probability times the mean_value of the model's window.
      - name: expected_value_low
        logicalType: number
        physicalType: double
        description: value_per_landing should be below this on one day in forty.
      - name: expected_value_high
        logicalType: number
        physicalType: double
        description: And above this on one day in forty.
