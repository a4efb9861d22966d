apiVersion: v3.1.0
kind: DataContract
id: clicksift-next-page-metrics
name: next_page_metrics
version: 1.0.0
status: active
schema:
  - name: next_page_metrics
    description: >-
      How well the next-page models of the latest earlier day predicted this day's visits.
    dataGranularityDescription: One row per day judged, view and model.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day judged.
      - name: view_name
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: >-
          What stands for a page: types (page groups and path prefixes), products or categories.
      - name: model
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: One of most_popular, ngram, set_covering, compositional and champion.
      - name: model_day
        logicalType: date
        physicalType: date
        required: true
        description: The last day of the model's window.
      - name: top1
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The share of cases in which the likeliest page, or the end, came next.
      - name: top3
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: The same for the three likeliest.
      - name: perplexity
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: The inverse of the geometric mean of the probabilities given to what came.
      - name: cases
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: Pages and ends predicted. A large day is judged on a sample of its visits.
      - name: pooled_share
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: >-
          The share of cases whose page the model has no name for. They count as misses.
    quality:
      - name: the model is of an earlier day
        type: sql
        severity: error
        query: select count_if(model_day >= day) from {object}
        mustBeLessOrEqualTo: 0
        description: rows were judged by a model that had seen the day
