apiVersion: v3.1.0
kind: DataContract
id: clicksift-next-page-paths
name: next_page_paths
version: 1.0.0
status: active
schema:
  - name: next_page_paths
    description: The commonest runs of pages in people's visits. Reloads count once.
    dataGranularityDescription: One row per day, view and path; the 25 commonest of each length.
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
      - name: pages
        logicalType: array
        physicalType: varchar[]
        required: true
        primaryKey: true
        description: Two to four pages, in order.
      - name: occurrences
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: How often visits ran through these pages.
