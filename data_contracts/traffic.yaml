apiVersion: v3.1.0
kind: DataContract
id: clicksift-traffic
name: traffic
version: 1.0.0
status: active
schema:
  - name: traffic
    description: How many requests of each kind each server logged, hour by hour.
    dataGranularityDescription: One row per day, hour, server and kind of request.
    properties:
      - name: day
        logicalType: date
        physicalType: date
        required: true
        primaryKey: true
        description: The day, in the project's time zone.
      - name: hour
        logicalType: integer
        physicalType: smallint
        required: true
        primaryKey: true
        logicalTypeOptions: { minimum: 0, maximum: 23 }
        description: The hour on the project's clock.
      - name: server
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: The name of the log without its dates and rotation suffixes.
      - name: kind
        logicalType: string
        physicalType: varchar
        required: true
        primaryKey: true
        description: >-
          One of pageview, event, asset, redirect, error, prefetch and other, before corrections.
      - name: requests
        logicalType: integer
        physicalType: bigint
        required: true
        logicalTypeOptions: { minimum: 1 }
        description: The number of requests.
      - name: server_errors
        logicalType: integer
        physicalType: bigint
        description: How many of them have a status of 500 or more.
    quality:
      - name: the day has page views
        type: sql
        severity: warning
        query: >-
          select case when count_if(kind = 'pageview') = 0 then sum(requests) end from {object}
        mustBeLessOrEqualTo: 0
        description: requests were logged, but none is a page view
      - name: most requests succeed
        type: sql
        severity: warning
        query: >-
          select case when sum(requests) filter (kind = 'error') > sum(requests) / 2 then
          sum(requests) filter (kind = 'error') end from {object}
        mustBeLessOrEqualTo: 0
        description: requests ended in an error, more than half of the day's
