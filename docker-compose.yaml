# Airflow on Postgres, and a Spark cluster. `make compose` writes the secrets to .env and starts it.
name: reelsift

x-environment: &environment
  REELSIFT_WORKSPACE: /workspace
  REELSIFT_SPARK_CONF: >-
    spark.driver.host=spark-driver
    spark.executor.memory=${SPARK_WORKER_MEMORY:-2g}
    spark.sql.shuffle.partitions=${SPARK_PARTITIONS:-4}

x-service: &service
  image: reelsift
  pull_policy: never
  init: true
  restart: unless-stopped
  logging: &rotated { driver: local }  # Docker's default keeps every line for ever
  environment: *environment
  volumes:
    - workspace:/workspace
    - ${DATA_FOLDER:-./data}:/data:ro

x-airflow: &airflow
  <<: *service
  environment:
    <<: *environment
    # All tasks join one session, and so share its Python workers and compiled queries.
    REELSIFT_SPARK_MASTER: sc://spark-driver:15002/;session_id=00000000-0000-4000-8000-000000000000
    REELSIFT_EXPORT_URL: ${REELSIFT_EXPORT_URL:-}
    REELSIFT_NOTIFY_URLS: ${REELSIFT_NOTIFY_URLS:-}
    REELSIFT_UI_URL: ${REELSIFT_UI_URL:-http://127.0.0.1:${AIRFLOW_PORT:-8080}}
    ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run `make compose`, which makes the secrets}
    AIRFLOW_HOME: /workspace/airflow/compose
    AIRFLOW__API__SECRET_KEY: ${API_SECRET_KEY:?}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?}
    AIRFLOW__CORE__DAGS_FOLDER: /opt/reelsift
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__PARALLELISM: "4"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /workspace/airflow/compose/passwords.json
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?}@postgres:5432/airflow
    AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "30"
    AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "2"
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:17
    logging: *rotated
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 3s
      retries: 40

  prepare:
    <<: *airflow
    build: .
    pull_policy: build
    restart: "no"
    command:
      - sh
      - -ec
      - |
        umask 077
        airflow db migrate
        printf '{"admin": "%s"}' "$$ADMIN_PASSWORD" > "$$AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"
    depends_on:
      postgres: { condition: service_healthy }

  api-server:
    <<: *airflow
    command: airflow api-server --host api-server --port 8080
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('api-server', 8080))"]
      interval: 3s
      retries: 60

  scheduler:
    <<: *airflow
    command: python -m reelsift.orchestration.scheduler --skip-serve-logs
    env_file: [{ path: sources.env, required: false }]  # the logins of databases and buckets
    depends_on:
      api-server: { condition: service_healthy }

  dag-processor:
    <<: *airflow
    command: airflow dag-processor

  housekeeping:
    <<: *airflow
    command: python -m reelsift.orchestration.housekeeping

  # Answers apps. It only reads the releases, and has none of Airflow's secrets.
  serve:
    <<: *service
    command: reelsift serve --host serve --port 8000 --workers ${SERVE_WORKERS:-2}
    environment:
      REELSIFT_WORKSPACE: /workspace
      REELSIFT_SERVE_TOKEN: ${SERVE_TOKEN:?run `make compose`, which makes the secrets}
    volumes:
      - workspace:/workspace:ro
    networks: [apps]  # and so out of reach of Spark, which asks for no login
    ports: ["127.0.0.1:${SERVE_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://serve:8000/health')"]
      interval: 10s
      start_period: 2m
    depends_on:
      prepare: { condition: service_completed_successfully }

  spark-master:
    <<: *service
    command: spark-class org.apache.spark.deploy.master.Master --host spark-master --port 7077 --webui-port 8081
    environment:
      # Without its record on disk, a restarted master would forget the driver and leave it waiting.
      SPARK_MASTER_OPTS: >-
        -Dspark.master.rest.enabled=false -Dspark.ui.killEnabled=false
        -Dspark.deploy.recoveryMode=FILESYSTEM -Dspark.deploy.recoveryTimeout=30s
        -Dspark.deploy.recoveryDirectory=/workspace/scratch/master
    ports: ["127.0.0.1:${SPARK_UI_PORT:-8081}:8081"]
    depends_on:
      prepare: { condition: service_completed_successfully }

  spark-worker:
    <<: *service
    command: >-
      spark-class org.apache.spark.deploy.worker.Worker spark://spark-master:7077
      --cores ${SPARK_WORKER_CORES:-2} --memory ${SPARK_WORKER_MEMORY:-2g} --work-dir /home/reelsift/work
    environment:
      <<: *environment
      # The one application never ends, and so neither would its executors' logs.
      SPARK_WORKER_OPTS: >-
        -Dspark.executor.logs.rolling.strategy=size -Dspark.executor.logs.rolling.maxSize=10000000
        -Dspark.executor.logs.rolling.maxRetainedFiles=2
    deploy:
      replicas: ${SPARK_WORKERS:-2}
    depends_on: [spark-master]

  # The cluster's one application, in client mode. Tasks reach it over Spark Connect, so none waits
  # for a JVM or starves another of cores.
  spark-driver:
    <<: *service
    command: python -m reelsift.spark.server --host spark-driver --port 15002 --master spark://spark-master:7077
    depends_on: [spark-master]

networks:
  apps:

volumes:
  postgres:
  workspace:
