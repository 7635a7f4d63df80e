# Databús on PostgreSQL. `configure` generates every password and server configuration into the volumes,
# so there is nothing to edit first. `docker compose logs prepare` shows the first admin's password.
name: databus

x-kept-running: &kept-running
  restart: unless-stopped
  init: true
  logging:
    driver: local # which keeps five files of 20 MB

x-checked: &checked
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 3m

x-environment: &environment
  DATABUS_DATA_DIR: /var/lib/databus
  DATABUS_BIND: ${DATABUS_BIND:-}
  FLOWER_PORT: ${FLOWER_PORT:-}
  # Databús replaces {secret} with the password that it generated for that server.
  DATABASE_URL: ${DATABASE_URL:-postgres://databus:{secret}@database:5432/databus}
  REDIS_URL: ${REDIS_URL:-redis://:{secret}@state:6379/0}
  CELERY_BROKER_URL: ${CELERY_BROKER_URL:-amqp://databus:{secret}@message-broker:5672//}
  MQTT_HOST: ${MQTT_HOST:-telemetry-broker}
  MQTT_PORT: ${MQTT_PORT:-1883}
  MQTT_CONSUMER_ENABLED: "false"

x-build: &build
  context: .
  dockerfile: backend/Dockerfile
  target: base

x-our-code: &our-code
  <<: *kept-running
  env_file:
    - path: .env
      required: false
  environment: *environment
  volumes:
    - data:/var/lib/databus
    - mqtt-access:/var/lib/databus/mqtt-access
  depends_on:
    prepare: {condition: service_completed_successfully}
    message-broker: {condition: service_healthy}
    state: {condition: service_healthy}

x-databus: &databus
  <<: *our-code
  build: *build

# `up --build` builds nothing for a profile that is off, so an image of their own would be left at an earlier release.
x-on-request: &on-request
  <<: *our-code
  image: ${COMPOSE_PROJECT_NAME}-configure
  pull_policy: never

x-worker: &worker
  <<: *databus
  healthcheck:
    <<: *checked
    # A worker touches this file every two seconds, while it is connected to RabbitMQ.
    test: find "$$WORKER_HEARTBEAT_FILE" -newermt '30 seconds ago' | grep -q .

# The servers run as the user of Databús's image, who owns the files that `configure` writes. They mount its volumes
# with `nocopy`, or Docker would give one that is still empty to the owner of that folder in their own image.
x-server: &server
  <<: *kept-running
  user: "10001:10001"
  depends_on:
    configure: {condition: service_completed_successfully}

services:
  orchestrator:
    <<: *databus
    build: {<<: *build, target: orchestrator}
    ports:
      - ${DATABUS_BIND:-127.0.0.1}:${DATABUS_PORT:-8000}:8000
    healthcheck:
      <<: *checked
      interval: 10s
      # Not /api/health, which fails until a schedule is imported. The header spares it a redirect to HTTPS.
      test:
        - CMD
        - python
        - -c
        - |
          import urllib.request as web
          web.urlopen(web.Request("http://localhost:8000/admin/login/", headers={"X-Forwarded-Proto": "https"}))

  realtime-engine:
    <<: *worker
    build: {<<: *build, target: realtime-engine}
    environment:
      <<: *environment
      MQTT_CONSUMER_ENABLED: "true"

  schedule-engine:
    <<: *worker
    build: {<<: *build, target: schedule-engine}

  scheduler:
    <<: *databus
    build: {<<: *build, target: scheduler}
    healthcheck:
      <<: *checked
      # Beat saves its state every three minutes.
      test: find run -name 'beat-schedule*' -mmin -10 | grep -q .

  task-monitoring:
    <<: *databus
    command: [celery, -A, databus, flower]
    environment:
      <<: *environment
      FLOWER_CONF: /var/lib/databus/servers/task-monitoring/flower.conf
    ports:
      - ${DATABUS_BIND:-127.0.0.1}:${FLOWER_PORT:-5555}:5555
    healthcheck:
      <<: *checked
      interval: 10s
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://localhost:5555/healthcheck')"]

  message-broker:
    <<: *server
    extends: {file: deploy/bundled.yml, service: "server${CELERY_BROKER_URL:+-replaced}"}
    image: rabbitmq:4.2
    command: [rabbitmq-server]
    environment:
      HOME: /var/lib/databus/servers/message-broker
      RABBITMQ_NODENAME: databus@localhost
      RABBITMQ_CONFIG_FILE: /var/lib/databus/servers/message-broker/rabbitmq.conf
      RABBITMQ_ADVANCED_CONFIG_FILE: /var/lib/databus/servers/message-broker/advanced.config
      RABBITMQ_CONF_ENV_FILE: /var/lib/databus/servers/message-broker/rabbitmq-env.conf
      RABBITMQ_ENABLED_PLUGINS_FILE: /var/lib/databus/servers/message-broker/enabled_plugins
      RABBITMQ_MNESIA_BASE: /var/lib/databus/servers/message-broker/data
      RABBITMQ_LOG_BASE: /var/lib/databus/servers/message-broker/log
    volumes:
      - message-broker:/var/lib/databus/servers/message-broker:nocopy
    healthcheck:
      <<: *checked
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]

  state:
    <<: *server
    extends: {file: deploy/bundled.yml, service: "server${REDIS_URL:+-replaced}"}
    image: redis:8
    command: [redis-server, redis.conf]
    working_dir: /var/lib/databus/servers/state
    volumes:
      - state:/var/lib/databus/servers/state:nocopy
    healthcheck:
      <<: *checked
      test: REDISCLI_AUTH=$$(sed -n 's/^requirepass //p' redis.conf) redis-cli dbsize | grep -qx '[0-9][0-9]*'

  telemetry-broker:
    <<: *server
    extends: {file: deploy/bundled.yml, service: "server${MQTT_HOST:+-replaced}"}
    image: eclipse-mosquitto:2.0
    # Mosquitto reads changed passwords and certificates on SIGHUP, which only a process in its own container can send.
    command:
      - sh
      - -c
      - |
        versions() { cksum $$(awk '$$1 ~ /^(password_|acl_|cert|key)file$$/ {print $$2}' mosquitto.conf); }
        loaded=$$(versions)
        while sleep 1 && kill -0 $$$$; do
          current=$$(versions)
          [ "$$current" = "$$loaded" ] || kill -s HUP $$$$
          loaded=$$current
        done &
        # Each tracker holds an open file. Take 65,536, or as many as the host allows.
        ulimit -S -n 65536 2>/dev/null || ulimit -S -n "$$(ulimit -H -n)"
        exec mosquitto -c mosquitto.conf
    working_dir: /var/lib/databus/servers/telemetry-broker
    volumes:
      - telemetry-broker:/var/lib/databus/servers/telemetry-broker:nocopy
      - mqtt-access:/var/lib/databus/mqtt-access:ro,nocopy
    ports:
      - ${DATABUS_BIND:-127.0.0.1}:${MQTT_PORT:-1883}:${MQTT_PORT:-1883}
    depends_on:
      prepare: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      test: netstat -ltn | grep -q ':${MQTT_PORT:-1883} '

  database:
    <<: *kept-running
    extends: {file: deploy/bundled.yml, service: "server${DATABASE_URL:+-replaced}"}
    image: postgres:17
    environment:
      POSTGRES_USER: databus
      POSTGRES_PASSWORD_FILE: /var/lib/databus/servers/database/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-password:/var/lib/databus/servers/database:ro,nocopy
    depends_on:
      configure: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      test: pg_isready --host 127.0.0.1 --username databus

  configure:
    <<: *databus
    command: [databus, configure_containers]
    restart: "no"
    volumes: &all-volumes
      - data:/var/lib/databus
      - database-password:/var/lib/databus/servers/database
      - message-broker:/var/lib/databus/servers/message-broker
      - state:/var/lib/databus/servers/state
      - telemetry-broker:/var/lib/databus/servers/telemetry-broker
    depends_on: {}

  prepare:
    <<: *databus
    command: [databus, prepare]
    restart: "no"
    depends_on:
      configure: {condition: service_completed_successfully}
      database: {condition: service_healthy}

  # For commands that run while the rest is stopped: docker compose run --rm maintenance databus restore -
  maintenance:
    <<: *on-request
    profiles: [maintenance]
    restart: "no"
    volumes: *all-volumes
    depends_on:
      configure: {condition: service_completed_successfully}
      database: {condition: service_healthy}

  demo-fleet:
    <<: *on-request
    profiles: [demo]
    command: [databus, simulate_fleet, --url, "http://localhost:8000"]
    network_mode: service:orchestrator # so that it calls the API by a name in ALLOWED_HOSTS
    restart: on-failure:3
    depends_on:
      orchestrator: {condition: service_healthy}
      telemetry-broker: {condition: service_healthy}

volumes:
  data:
  database:
  database-password:
  message-broker:
  mqtt-access:
  state:
  telemetry-broker:
