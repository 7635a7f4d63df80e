"""Emails to admins about a fault: one when it begins, and one when it clears."""

import json
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.mail import send_mail
from django.db import Error as SQLError

from databus.operations.figures import StatusFigures

OUTAGE = "A feed is stale or a service is down"
SCHEDULE_ENDS = "The schedule is running out"
TASK_FAILS = "A task keeps failing: "
OUTAGE_AFTER_S = 60  # a service that is restarted in less is not worth an email
FAILURES_IN_A_ROW = 3
TASK_FAILING_S = 3600  # so that a daily task need not fail for three days


class Alarms:
    """Raises and clears alarms. They are kept in a file, since the database or Redis may be what is down."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._raised: dict[str, str] = {}
        self._recipients: list[str] = []
        self._changed_at: float | None = None  # since when health has disagreed with the outage alarm
        with suppress(FileNotFoundError, ValueError):
            self._raised, self._recipients = json.loads(path.read_text())

    def review(self, figures: StatusFigures, now: float) -> None:
        with suppress(SQLError):
            admins = User.objects.filter(is_superuser=True, is_active=True).exclude(email="")
            self._recipients = list(admins.values_list("email", flat=True))
        due = self._due(figures, now)
        for subject in due.keys() - self._raised.keys():
            self._tell(subject, due[subject], self._raised | {subject: due[subject]})
        for subject in self._raised.keys() - due.keys():
            rest = {name: text for name, text in self._raised.items() if name != subject}
            self._tell(f"Cleared. {subject}", f"This no longer holds:\n\n{self._raised[subject]}", rest)

    def _due(self, figures: StatusFigures, now: float) -> dict[str, str]:
        faults = [f"{name}: {cause}" for name, cause in figures.causes.items() if cause and name != "seed_data"]
        if bool(faults) == (OUTAGE in self._raised):
            self._changed_at = None
        elif self._changed_at is None:
            self._changed_at = now
        settled = self._changed_at is not None and now - self._changed_at >= OUTAGE_AFTER_S
        if faults or OUTAGE in self._raised:  # tasks fail because of an outage, and their figures may be missing
            due = {name: text for name, text in self._raised.items() if not (settled and name == OUTAGE)}
            return due | ({OUTAGE: "\n".join(faults)} if faults and settled else {})
        due = {SCHEDULE_ENDS: figures.expiry_warning} if figures.expiry_warning else {}
        for name, last in figures.tasks.items():
            if last.failures_in_a_row >= FAILURES_IN_A_ROW or (last.error and now - last.ended_at > TASK_FAILING_S):
                due[TASK_FAILS + name] = last.error
        return due

    def _tell(self, subject: str, text: str, raised: dict[str, str]) -> None:
        """Email the admins and record the alarms. If sending raises, the next review tries again."""
        recipients = sorted({*settings.ADMIN_EMAILS, *self._recipients})
        body = f"{text}\n\nThe admin's page Operations, Status has the details.\n"
        if send_mail(f"[Databús] {subject}", body, None, recipients):
            self._raised = raised
            with suppress(OSError):  # on a full disk, memory has to do
                self._path.write_text(json.dumps([self._raised, self._recipients]))
