from datetime import UTC, datetime
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse

from realtime_engine import redis_client
from realtime_engine.fleet import broker_access, credentials, outcomes, tracks
from realtime_engine.fleet.models import Gateway, Reporter, Vehicle


@admin.register(Gateway)
class ReporterAdmin(admin.ModelAdmin[Any]):
    list_display: tuple[str, ...] = ("id", "has_secret")
    search_fields: ClassVar[tuple[str, ...]] = ("id",)
    actions = ("issue_secrets", "revoke_secrets")

    def get_readonly_fields(self, request: HttpRequest, obj: Reporter | None = None) -> tuple[str, ...]:
        return ("id", *self.readonly_fields) if obj else ()

    @admin.display(boolean=True)
    def has_secret(self, reporter: Reporter) -> bool:
        return bool(reporter.secret_digest)

    @admin.action(description="Issue new secrets, ending the old ones", permissions=["change"])
    def issue_secrets(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse:
        return self._show(request, credentials.issue(queryset))

    @admin.action(description="Revoke secrets", permissions=["change"])
    def revoke_secrets(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        credentials.revoke(queryset)
        self.message_user(request, "Revoked. Their connections are being closed.", messages.SUCCESS)

    def response_add(self, request: HttpRequest, obj: Reporter, post_url_continue: str | None = None) -> HttpResponse:
        return self._show(request, credentials.issue([obj]))

    def delete_model(self, request: HttpRequest, obj: Reporter) -> None:
        super().delete_model(request, obj)
        transaction.on_commit(broker_access.write)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        super().delete_queryset(request, queryset)
        transaction.on_commit(broker_access.write)

    def _show(self, request: HttpRequest, secrets: dict[str, str]) -> HttpResponse:
        context = self.admin_site.each_context(request) | {"title": "New secrets", "opts": self.opts}
        return TemplateResponse(request, "fleet/secrets.html", context | {"secrets": secrets})


@admin.register(Vehicle)
class VehicleAdmin(ReporterAdmin):
    list_display = ("id", "label", "auto", "has_secret")
    list_filter = ("auto",)
    search_fields = ("id", "label")
    readonly_fields = ("telemetry",)

    def telemetry(self, vehicle: Vehicle) -> str:
        with redis_client.if_reachable() as redis:
            track = tracks.load(redis, [vehicle.id]).get(vehicle.id)
            run = vehicle.runs.filter(ended_at=None).first()
            context = {
                "run": run,
                "fixed_at": datetime.fromtimestamp(track.fix.timestamp, UTC) if track and track.fix else None,
                "without_run": not run and vehicle.id in outcomes.reporting_without_run(redis),
                "drops": outcomes.drops_of(redis, vehicle.id),
            }
            return render_to_string("fleet/telemetry.html", context)
        return "Unknown while Redis is down."
