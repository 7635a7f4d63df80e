from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import date, truncatechars
from django.urls import URLPattern, path
from django.utils import timezone

from feed.agency_time import AgencyTimeAdminMixin
from feed.alerts.admin import build_button, picker
from feed.alerts.admin.inlines import TEXT_WIDGETS, EntityInline, PeriodInline, TranslationInline
from feed.alerts.models import Alert, agency_language
from feed.publishing import rebuilds


@admin.register(Alert)
class AlertAdmin(AgencyTimeAdminMixin, admin.ModelAdmin[Alert]):
    list_display = ("header", "state", "effect", "about", "when", "made_by")
    list_filter = ("state", "effect")
    search_fields = ("header", "description")
    fields = ("header", "description", "url", "language", "effect", "cause", "severity", "state")
    inlines = (EntityInline, PeriodInline, TranslationInline)
    formfield_overrides = TEXT_WIDGETS
    actions = ("archive",)

    class Media:
        css = {"all": ["alerts/admin.css"]}

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("build/", guarded(build_button.build), name="alerts_build"),
            path("search/<field>/", guarded(picker.search), name="alerts_search"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Alert]:
        return super().get_queryset(request).prefetch_related("entities", "periods")

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"language": agency_language()} | super().get_changeform_initial_data(request)

    def about(self, alert: Alert) -> str:
        return truncatechars("; ".join(map(str, alert.entities.all())), 80)

    def when(self, alert: Alert) -> str:
        spans = (
            " to ".join(date(timezone.localtime(end), "j M H:i") if end else "…" for end in (period.start, period.end))
            for period in alert.periods.all()
        )
        return truncatechars("; ".join(spans), 80) or "Always"

    @admin.action(description="Archive the selected alerts", permissions=["change"])
    def archive(self, request: HttpRequest, queryset: QuerySet[Alert]) -> None:
        count = queryset.update(
            state=Alert.State.ARCHIVED, edited_by=request.user.get_username(), edited_at=timezone.now()
        )
        rebuilds.on_commit("alerts")
        self.message_user(request, f"Alerts archived: {count}.")

    def save_model(self, request: HttpRequest, obj: Alert, form: Any, change: bool) -> None:
        obj.store(request.user.get_username())

    def delete_model(self, request: HttpRequest, obj: Alert) -> None:
        self.delete_queryset(request, Alert.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Alert]) -> None:
        queryset.delete()
        rebuilds.on_commit("alerts")
