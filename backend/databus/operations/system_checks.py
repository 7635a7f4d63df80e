"""Django system checks, which keep Databús from starting with faults that would otherwise pass unseen."""

import ssl
from typing import Any

from django.conf import settings
from django.core import checks
from django.utils.module_loading import autodiscover_modules

from databus import queues
from databus.celery import app
from databus.stack import applications, tls


@checks.register("celery")
def check_routing(**kwargs: Any) -> list[checks.Error]:
    """Check that every task goes to a queue that some worker consumes."""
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


@checks.register(checks.Tags.security)
def check_certificate(**kwargs: Any) -> list[checks.Error]:
    problem = _certificate_problem()
    return [checks.Error(problem, id="databus.E010")] if problem else []


def _certificate_problem() -> str:
    if not (given := tls.listener()):
        return "MQTT_TLS_KEY is set, but MQTT_TLS_CERT is not." if settings.MQTT_TLS_KEY else ""
    if given.port == settings.MQTT_PORT:
        return f"MQTT_TLS_PORT is {given.port}. It must differ from MQTT_PORT."
    for setting, path in (("MQTT_TLS_CERT", given.certificate), ("MQTT_TLS_KEY", given.key)):
        try:
            path.open("rb").close()
        except OSError as error:
            return f"{setting} is {path}, which cannot be read: {error.strerror}."
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(given.certificate, given.key, password="")
    except ssl.SSLError:
        return "MQTT_TLS_CERT and MQTT_TLS_KEY must be a certificate and its own key, in PEM form, with no passphrase."
    return ""
