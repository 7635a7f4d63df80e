from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from celery import signature
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.request import split_domain_port
from django.template.response import TemplateResponse
from django.utils.module_loading import autodiscover_modules

from databus.celery import app
from databus.operations import broadcast
from databus.operations.beat_entries import beat_entries
from databus.operations.figures import StatusFigures, gather
from databus.operations.models import FailedTask, Status
from feed.admin_mixins import Uneditable
from feed.task_queue import BROKER_ERRORS, enqueue

INSPECT_S = 0.7
BROKER_DOWN = "RabbitMQ is down, so nothing was queued."


@admin.register(FailedTask)
class FailedTaskAdmin(Uneditable, admin.ModelAdmin[FailedTask]):
    list_display = ("name", "error", "failures", "failed_at")
    list_filter = ("name",)
    actions = ("retry",)

    @admin.action(description="Retry", permissions=["delete"])
    def retry(self, request: HttpRequest, queryset: QuerySet[FailedTask]) -> None:
        """Queue the chosen tasks again and drop their records. One that fails again returns to the list."""
        autodiscover_modules("tasks")
        for failed in queryset:
            if failed.name not in app.tasks:
                self.message_user(request, f"There is no longer a task {failed.name}.", messages.ERROR)
            elif enqueue(app.tasks[failed.name].signature(**failed.arguments)):
                self.message_user(request, f"Queued {failed.name}.", messages.SUCCESS)
                FailedTask.objects.filter(id=failed.id, failures=failed.failures).delete()
            else:
                self.message_user(request, BROKER_DOWN, messages.ERROR)
                return


@admin.register(Status)
class StatusAdmin(Uneditable, admin.ModelAdmin[Status]):
    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if url.name == "operations_status_changelist"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not request.user.is_superuser:
            raise PermissionDenied
        if request.method == "POST":
            self._run_now(request, request.POST.get("run", ""))
            return HttpResponseRedirect(request.path)
        figures = gather()
        context = {
            "title": "Operations",
            "figures": figures,
            "workers": [(name, each, _moment(each.reported_at)) for name, each in figures.workers.items()],
            "busy": [] if figures.causes["broker"] else _busy(figures),
            "failed": FailedTask.objects.all()[:10],
            "schedule": _schedule(figures),
            "flower_url": _flower_url(request),
            "sends_email": not settings.EMAIL_BACKEND.endswith("console.EmailBackend"),
        }
        return TemplateResponse(request, "operations/status.html", self.admin_site.each_context(request) | context)

    def _run_now(self, request: HttpRequest, name: str) -> None:
        if entry := next((entry for entry in beat_entries() if entry.name == name), None):
            queued = enqueue(signature(entry.task), queue=entry.queue, **entry.options)
        else:
            queued = broadcast.send(broadcast.RELOAD)
        self.message_user(request, "Queued." if queued else BROKER_DOWN, messages.SUCCESS if queued else messages.ERROR)


def _moment(unix_s: float) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC)


def _busy(figures: StatusFigures) -> list[tuple[str, str, str]]:
    """The active and reserved tasks of each worker."""
    found = []
    with suppress(*BROKER_ERRORS):
        inspect = app.control.inspect(timeout=INSPECT_S, limit=len(figures.workers) or None)
        for status, replies in (("active", inspect.active()), ("reserved", inspect.reserved())):
            found += [(worker, status, task["name"]) for worker, tasks in (replies or {}).items() for task in tasks]
    return found


def _schedule(figures: StatusFigures) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for entry in beat_entries():
        last, next_run = figures.tasks.get(entry.task), entry.next_run(figures.sent_by_beat.get(entry.task))
        rows.append({"entry": entry, "last": last, "last_run": last and _moment(last.ended_at), "next_run": next_run})
    return rows


def _flower_url(request: HttpRequest) -> str:
    if settings.FLOWER_DOMAIN:
        return f"https://{settings.FLOWER_DOMAIN}/"
    return f"http://{split_domain_port(request.get_host())[0]}:{settings.FLOWER_PORT}/"
