apiVersion: v3.1.0
kind: DataContract
id: clicksift-rejects
name: rejects
version: 1.0.0
status: active
schema:
  - name: rejects
    description: Lines that could not be read. Their text is never stored.
    dataGranularityDescription: One row per unreadable line.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        description: The day of the nearest readable line of the same file.
      - name: file
        logicalType: string
        physicalType: varchar
        required: true
        description: The file that holds the line.
      - name: line_number
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: The line's number in the file, from 1.
      - name: reason
        logicalType: string
        physicalType: varchar
        required: true
        description: Why the line could not be read.
      - name: stretch_id
        logicalType: integer
        physicalType: bigint
        required: true
        description: The row of files that this line belongs to.
