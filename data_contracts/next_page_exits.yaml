apiVersion: v3.1.0
kind: DataContract
id: clicksift-next-page-exits
name: next_page_exits
version: 1.0.0
status: active
schema:
  - name: next_page_exits
    description: Where people's visits of two pages or more end. Reloads count once.
    dataGranularityDescription: One row per day, view and page; the 100 with the most exits.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day on which the visits start.
      - name: view_name
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: >-
          What stands for a page: types (page groups and path prefixes), products or categories.
      - name: page
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The page, as the view names it.
      - name: pageviews
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: Views of the page in these visits.
      - name: exits
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: Visits that ended on it.
      - name: exit_rate
        logicalType: number
        physicalType: double
        required: true
        logicalTypeOptions: { minimum: 0, maximum: 1 }
        description: Exits divided by page views.
