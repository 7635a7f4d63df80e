# Built from the project's root: docker build -f backend/Dockerfile --target orchestrator .

FROM python:3.11-slim AS dependencies
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/databus UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project

# Kept apart, so that an upgrade that changes only Databús replaces only a small layer.
FROM dependencies AS project
COPY README.md LICENSE ./
COPY backend backend
RUN uv pip install --python /opt/databus --prefix /project --no-deps .

FROM python:3.11-slim AS base
ENV PATH=/opt/databus/bin:$PATH DATABUS_DATA_DIR=/var/lib/databus PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1
# A new volume takes its owner from the folder that it is first mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/databus databus \
    && install -d -m 700 -o databus -g databus \
        /var/lib/databus \
        /var/lib/databus/mqtt-access \
        /var/lib/databus/servers \
        /var/lib/databus/servers/database \
        /var/lib/databus/servers/message-broker \
        /var/lib/databus/servers/proxy \
        /var/lib/databus/servers/state \
        /var/lib/databus/servers/telemetry-broker
COPY --from=dependencies /opt/databus /opt/databus
COPY --from=project /project /opt/databus
USER 10001
WORKDIR /var/lib/databus

FROM base AS worker
ENV WORKER_HEARTBEAT_FILE=/tmp/heartbeat

FROM worker AS realtime-engine
CMD ["celery", "-A", "databus", "worker", "-Q", "realtime_engine", "--loglevel=info"]

FROM worker AS schedule-engine
CMD ["celery", "-A", "databus", "worker", "-Q", "schedule_engine", "--loglevel=info"]

FROM base AS scheduler
CMD ["celery", "-A", "databus", "beat", "--loglevel=info"]

FROM base AS orchestrator
ENV UVICORN_HOST=0.0.0.0 UVICORN_PORT=8000
EXPOSE 8000
CMD ["uvicorn", "databus.asgi:application", "--lifespan=off", "--no-access-log", "--timeout-graceful-shutdown=3"]
