apiVersion: v3.1.0
kind: DataContract
id: clicksift-next-page-rules
name: next_page_rules
version: 1.0.0
status: active
schema:
  - name: next_page_rules
    description: What the two rule learners found in the window that ends on this day.
    dataGranularityDescription: >-
      One row per day, view, learner and rule; those that held most often, up to
      next_page.max_rules.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The last day of the window.
      - name: view_name
        logicalType: string
        physicalType: varchar
        required: true
        description: >-
          What stands for a page: types (page groups and path prefixes), products or categories.
      - name: learner
        logicalType: string
        physicalType: varchar
        required: true
        description: Either set_covering or compositional.
      - name: rule
        logicalType: string
        physicalType: varchar
        required: true
        description: The rule as text, like dp, sb → sb.
      - name: antecedent
        logicalType: array
        physicalType: varchar[]
        required: true
        description: >-
          The pages just seen, oldest first. It may begin with start, and is empty in a default
          rule.
      - name: next_page
        logicalType: string
        physicalType: varchar
        required: true
        description: The page that comes next, or end.
      - name: antecedent_count
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: >-
          Cases that match the antecedent; in set covering, only those that no longer rule covers.
      - name: rule_count
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 0 }
        description: Those among them in which this page came next.
      - name: validity
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: rule_count divided by antecedent_count.
      - name: weight
        logicalType: number
        physicalType: double
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: >-
          The weight of a compositional rule, where 0.5 is neutral; null in set covering.
