"""The Celery application, its bootstep and its static schedule."""

import gc
import os
import warnings
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from celery import Celery
from celery.schedules import crontab
from celery.signals import heartbeat_sent, task_prerun, worker_init, worker_process_init
from django.conf import settings
from django.db import connection

from databus import queues
from feed.timetable.clock import DAY_S
from realtime_engine.mqtt import MQTTConsumerStep
from realtime_engine.tracking.silence import SCAN_EVERY_S

TASKS_PER_CONNECTION = 200  # to the database

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "databus.settings")
# Celery 6 drops `@shared_task(queue=...)`, so pyproject.toml stays below it.
warnings.filterwarnings("ignore", r"\s*The 'queue' task attribute")


def _configuration() -> dict[str, Any]:
    """Celery's settings alone, under the names whose passwords it masks, since Flower shows whatever it is given."""
    names = [name for name in dir(settings) if name.startswith("CELERY_")]
    own = {name.removeprefix("CELERY_").lower(): getattr(settings, name) for name in names}
    # Celery would otherwise take CELERY_BROKER_URL straight from the environment, with `{secret}` not filled in.
    urls = dict.fromkeys(("broker_read_url", "broker_write_url"), settings.CELERY_BROKER_URL)
    return own | urls | {"CELERY_DB_REUSE_MAX": TASKS_PER_CONNECTION}


app = Celery("databus", amqp="databus.broker:AMQP")
app.set_default()
app.add_defaults(_configuration)
app.conf.task_queues = queues.ALL
app.autodiscover_tasks()
app.steps["worker"].add(MQTTConsumerStep)


@worker_init.connect
def _collect_garbage_seldom(**kwargs: Any) -> None:
    """A batch or a build makes many short-lived objects and few cycles, beside a timetable that is slow to search."""
    gc.freeze()  # which also keeps the pool's processes sharing what they inherit
    gc.set_threshold(50_000)


@worker_process_init.connect
def _check_the_database_before_each_task(**kwargs: Any) -> None:
    task_prerun.connect(_drop_dead_connection)


def _drop_dead_connection(**kwargs: Any) -> None:
    """A process keeps its connection between tasks, so its first task after an outage would otherwise fail."""
    if connection.connection and not connection.is_usable():
        connection.close()


@heartbeat_sent.connect
def _show_signs_of_life(**kwargs: Any) -> None:
    """A container's health check reads this file's age, which costs far less than starting `celery inspect`."""
    if path := os.environ.get("WORKER_HEARTBEAT_FILE"):
        with suppress(OSError):
            Path(path).touch()


def every(seconds: int, task: str) -> dict[str, Any]:
    """An entry that expires when the next is due, so that none pile up while a worker is down."""
    return {"task": task, "schedule": timedelta(seconds=seconds), "options": {"expires": seconds}}


def nightly(hour: int, minute: int, task: str) -> dict[str, Any]:
    """The time of day is in CELERY_TIMEZONE."""
    return every(DAY_S, task) | {"schedule": crontab(minute, hour, app=app)}


app.conf.beat_schedule = {
    "fetch-positions": every(10, "realtime_engine.tasks.fetch_positions"),
    "scan-stale-runs-every-30s": every(SCAN_EVERY_S, "realtime_engine.tasks.scan_stale_runs"),
    "build-vehicle-positions-every-15s": every(15, "schedule_engine.tasks.build_vehicle_positions"),
    "build-trip-updates-every-15s": every(15, "schedule_engine.tasks.build_trip_updates"),
    "build-schedule-daily": every(DAY_S, "schedule_engine.tasks.build_schedule"),
    # Housekeeping
    "catch-up-every-30s": every(30, "realtime_engine.tasks.catch_up"),
    "refresh-alerts-every-30s": every(30, "schedule_engine.tasks.refresh_alerts"),
    "activate-staged-schedule-every-60s": every(60, "feed.schedule.tasks.activate_staged_schedule"),
    "run-imports-every-60s": every(60, "feed.schedule.tasks.run_imports"),
    "check-schedule-source-daily": every(DAY_S, "feed.schedule.tasks.check_schedule_source"),
    "report-status-every-30s": every(30, "databus.operations.tasks.report_status"),
    "score-predictions-every-60s": every(60, "schedule_engine.scoring.tasks.score_predictions"),
    "store-knowledge-every-300s": every(300, "schedule_engine.learning.tasks.store_knowledge"),
    "recompute-knowledge-nightly": nightly(3, 10, "schedule_engine.learning.tasks.recompute_knowledge"),
    "recount-punctuality-nightly": nightly(3, 20, "schedule_engine.scoring.tasks.recount_punctuality"),
    "clean-positions-nightly": nightly(3, 30, "databus.operations.tasks.clean_positions"),
    "clean-runs-nightly": nightly(3, 35, "databus.operations.tasks.clean_runs"),
    "clean-prediction-samples-nightly": nightly(3, 40, "databus.operations.tasks.clean_prediction_samples"),
    "clean-failed-tasks-nightly": nightly(3, 45, "databus.operations.tasks.clean_failed_tasks"),
    "clean-schedules-nightly": nightly(3, 50, "databus.operations.tasks.clean_schedules"),
}
