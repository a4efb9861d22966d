# Clicksift on Airflow with Celery workers. docs/cluster.md says how to fill in .env.
name: clicksift

x-project: &project
  CLICKSIFT_PROJECT: /project
  CLICKSIFT_CACHE: /var/cache/clicksift
  CLICKSIFT_KEY: ${CLICKSIFT_KEY:?set it in .env}
  AWS_ENDPOINT_URL: http://store:8333
  AWS_ACCESS_KEY_ID: clicksift
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?set it in .env}
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-airflow: &airflow
  image: clicksift:local
  # `prepare` alone builds it: services that build one name side by side collide.
  pull_policy: never
  init: true
  user: ${CLICKSIFT_UID:-1000}:0
  restart: unless-stopped
  environment: &environment
    <<: *project
    AIRFLOW_HOME: /opt/airflow
    AIRFLOW__API__BASE_URL: http://127.0.0.1:${AIRFLOW_PORT:-8080}
    AIRFLOW__API__SECRET_KEY: ${API_SECRET:?set it in .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?set it in .env}
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    AIRFLOW__CELERY__SYNC_PARALLELISM: "1"
    AIRFLOW__CELERY__WORKER_CONCURRENCY: ${TASKS_PER_WORKER:-2}
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False"
    AIRFLOW__CORE__DAGS_FOLDER: /opt/clicksift/dags
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?set it in .env}
    AIRFLOW__CORE__LOAD_EXAMPLES: "False"
    AIRFLOW__CORE__PARALLELISM: ${TASKS_AT_ONCE:-32}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/airflow
    AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME: "0.5"
    AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT: "90"
    AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "60"
    AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "1"
  volumes:
    - ${CLICKSIFT_PROJECT:?set it in .env to the project folder}:/project
    - task-logs:/opt/airflow/logs
  depends_on:
    prepare:
      condition: service_completed_successfully

x-checked: &checked
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s
  start_interval: 3s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=airflow]

  redis:
    image: redis:7.0
    restart: unless-stopped
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, -e, -p, "6379", ping]

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed]
    # Only the S3 port asks for a key, so the others stay inside the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: clicksift
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET:?set it in .env}
    ports:
      - 127.0.0.1:${STORE_PORT:-8333}:8333
    volumes:
      - store:/data
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  prepare:
    <<: *airflow
    build: .
    pull_policy: build
    restart: "no"
    command:
      - sh
      - -ec
      - |
        airflow db migrate
        python -c "import s3fs; s3fs.S3FileSystem().makedirs('clicksift', exist_ok=True)"
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
      store:
        condition: service_healthy

  api-server:
    <<: *airflow
    environment:
      <<: *environment
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?set it in .env}
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /opt/airflow/password.json
    command:
      - sh
      - -ec
      - |
        (umask 077; python -c "import json, os; print(json.dumps({'admin': os.environ['ADMIN_PASSWORD']}))" > /opt/airflow/password.json)
        exec airflow api-server --host 0.0.0.0 --port 8080
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *checked
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *checked
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  worker:
    <<: *airflow
    command: [python, -m, pipeline.orchestration.preloaded, celery, worker, --skip-serve-logs]
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 2m
    healthcheck:
      <<: *checked
      test:
        - CMD-SHELL
        - celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --timeout 10 --destination "celery@$$(hostname)"

  scoring:
    <<: *airflow
    environment:
      <<: *project
      CLICKSIFT_TOKEN: ${SCORING_TOKEN:?set it in .env}
    command: [clicksift, serve, --host, 0.0.0.0, --port, "8090"]
    ports:
      - 127.0.0.1:${SCORING_PORT:-8090}:8090
    healthcheck:
      <<: *checked
      # /health answers 503 until there is a model, which must not hold up a first start.
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8090))"]

volumes:
  postgres:
  store:
  task-logs:
