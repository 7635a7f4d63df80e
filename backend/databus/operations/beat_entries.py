"""The beat schedule's entries, as the operations page and the docs describe them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from inspect import getdoc
from typing import Any

from django.utils.module_loading import autodiscover_modules

from databus.celery import app


@dataclass(frozen=True)
class BeatEntry:
    name: str
    task: str
    queue: str
    purpose: str
    schedule: Any  # a timedelta, or a crontab
    options: dict[str, Any]

    @property
    def frequency(self) -> str:
        if isinstance(self.schedule, timedelta):
            return "every day" if self.schedule == timedelta(1) else f"every {self.schedule.total_seconds():.0f} s"
        return f"at {min(self.schedule.hour):02}:{min(self.schedule.minute):02}"

    def next_run(self, last_sent_at: float | None) -> datetime | None:
        if isinstance(self.schedule, timedelta):
            return datetime.fromtimestamp(last_sent_at, UTC) + self.schedule if last_sent_at else None
        now = app.now()
        remaining: timedelta = self.schedule.remaining_estimate(now)
        return (now + remaining + timedelta(seconds=30)).replace(second=0, microsecond=0)


def beat_entries() -> Iterator[BeatEntry]:
    autodiscover_modules("tasks")
    for name, entry in app.conf.beat_schedule.items():
        task: Any = app.tasks[entry["task"]]
        purpose = (getdoc(task) or "").partition("\n")[0]
        yield BeatEntry(name, task.name, task.queue, purpose, entry["schedule"], entry["options"])
