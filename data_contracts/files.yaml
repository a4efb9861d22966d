apiVersion: v3.1.0
kind: DataContract
id: clicksift-files
name: files
version: 1.0.0
status: active
schema:
  - name: files
    description: What has been read. Each line of a stretch is accepted, rejected or skipped.
    dataGranularityDescription: One row per stretch of a file read.
    properties:
      - name: file
        logicalType: string
        physicalType: varchar
        description: The file's name when the stretch was read.
      - name: lines
        logicalType: integer
        physicalType: bigint
        description: >-
          Lines in the stretch: the sum of the next three.
      - name: accepted
        logicalType: integer
        physicalType: bigint
        description: Lines that became requests.
      - name: rejected
        logicalType: integer
        physicalType: bigint
        description: Lines listed in rejects.
      - name: skipped
        logicalType: integer
        physicalType: bigint
        description: >-
          Comments, headers and blank lines, and rows that were filtered out, replaced or removed,
          or that count in another file.
      - name: format
        logicalType: string
        physicalType: varchar
        description: The format in which the stretch was read.
      - name: first_line
        logicalType: integer
        physicalType: bigint
        description: The number of the stretch's first line in the file.
      - name: stretch_id
        logicalType: integer
        physicalType: bigint
        description: Joins to requests and rejects.
