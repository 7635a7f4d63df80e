"""A system check that every task goes to a queue that a worker consumes, since it would otherwise wait unseen."""

from typing import Any

from django.core import checks
from django.utils.module_loading import autodiscover_modules

from databus import queues
from databus.celery import app
from databus.stack import applications


@checks.register("celery")
def check_routing(**kwargs: Any) -> list[checks.Error]:
    autodiscover_modules("tasks")
    commands = [worker.command for worker in applications.workers()]
    consumed = {queues.BROADCAST, *(name for words in commands for name in words[words.index("-Q") + 1].split(","))}
    declared = {
        name: getattr(task, "queue", None) for name, task in app.tasks.items() if not name.startswith("celery.")
    }
    routes = {f"Task {name}": queue for name, queue in declared.items()}
    errors = []
    for name, entry in app.conf.beat_schedule.items():
        if entry["task"] in declared:
            routes[f"Beat entry {name}"] = entry.get("options", {}).get("queue", declared[entry["task"]])
        else:
            errors.append(checks.Error(f"Beat entry {name} names no task: {entry['task']}.", id="databus.E002"))
    hint = f"Give it one of these queues: {', '.join(sorted(consumed))}."
    return errors + [
        checks.Error(
            f"{what} goes to {queue or 'the default queue'}, which no service consumes.", hint, id="databus.E001"
        )
        for what, queue in routes.items()
        if queue not in consumed
    ]
