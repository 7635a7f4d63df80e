"""Admin pages to request an import and follow it, and for the daily check."""

import uuid
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import FileSystemStorage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from feed.admin_mixins import ListedFiltersAdmin, ReadOnlyAdmin, Uneditable
from feed.gtfs import archive
from feed.schedule import active, tasks
from feed.schedule.download import without_secrets
from feed.schedule.models import Import, Source
from feed.task_queue import enqueue


class _UnrepeatedInput(forms.PasswordInput):
    """Shows what is being typed, but never sends it back in a page, since an address may hold a key."""

    input_type = "url"


class ImportForm(forms.Form):
    file = forms.FileField(label="GTFS zip", required=False)
    url = forms.CharField(label="Or its URL", required=False, max_length=4000, widget=_UnrepeatedInput({"size": 70}))
    check_daily = forms.BooleanField(required=False, help_text="Import the URL again whenever it changes.")
    activate_on = forms.DateField(
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="It is staged until the start of this service day, and published meanwhile as next.zip.",
    )
    hold = forms.BooleanField(
        label="Review first",
        required=False,
        help_text="With no date, keep it staged until you have seen what changes. Otherwise it is active at once.",
    )

    def clean(self) -> None:
        file, url = self.cleaned_data.get("file"), self.cleaned_data.get("url")
        if self.errors:
            return
        if bool(file) == bool(url):
            raise ValidationError("Choose a file or give a URL, but not both.")
        if url and not url.lower().startswith(("http://", "https://")):
            self.add_error("url", "The URL must start with https:// or http://.")
        if file and file.size > archive.MOST_ZIP_BYTES:
            self.add_error("file", str(archive.too_large()))
        if file and self.cleaned_data["check_daily"]:
            self.add_error("check_daily", "Only a URL can be checked daily.")

    def save(self) -> Import:
        fields = dict(self.cleaned_data)
        if file := fields.pop("file"):
            upload = FileSystemStorage(Import.folder("uploads")).save(f"{uuid.uuid4()}.zip", file)
            return Import.objects.create(source=file.name, upload=upload, **fields)
        return Import.objects.create(source=without_secrets(fields["url"]), **fields)


@admin.register(Import)
class ImportAdmin(ListedFiltersAdmin[Import], ReadOnlyAdmin):
    list_display = ("source", "requested_at", "status", "percent", "message")
    list_filter = ("status",)
    fields = ("source",)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("schedule.add_import")

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """Queue an import. Django's own view would save the upload in a transaction, holding SQLite's write lock."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ImportForm(request.POST or None, request.FILES or None, initial={"hold": active.exists()})
        if not form.is_valid():
            context = self.admin_site.each_context(request) | {"title": "Import a schedule", "opts": self.opts}
            return TemplateResponse(request, "admin/schedule/import/request.html", context | {"form": form})
        job = form.save()
        self.log_addition(request, job, "Asked for the import.")
        enqueue(tasks.run_imports.s())
        return redirect("admin:schedule_import_change", job.pk)


@admin.register(Source)
class DailyCheckAdmin(Uneditable, ListedFiltersAdmin[Source]):
    list_display = fields = readonly_fields = ("address", "checked_at", "outcome")

    def address(self, source: Source) -> str:
        return str(source)
