"""Names, colours and URLs corrected in the admin: an overlay on every version, which no import erases."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from feed.schedule.models import Agency, CorrectableRow, Correction, Route, Stop, Version

MODELS: dict[str, type[CorrectableRow]] = {model.FILE: model for model in (Agency, Route, Stop)}

Overlay = dict[str, dict[str, dict[str, str]]]  # values by file, row id and column


@transaction.atomic
def correct(row: CorrectableRow, column: str, value: str) -> None:
    """Correct a value in every version. Setting it back to what was imported withdraws the correction."""
    place = {"file": row.FILE, "row_id": getattr(row, row.KEY), "column": column}
    correction, _ = Correction.objects.update_or_create({"value": value}, None, **place)
    if value == row.imported.get(column, ""):
        withdraw(correction)
    else:
        _rows(correction).update(**{column: value})
        Version.objects.update(corrected_at=timezone.now())


@transaction.atomic
def withdraw(correction: Correction) -> None:
    for row in _rows(correction):
        setattr(row, correction.column, row.imported.get(correction.column, ""))
        row.save(update_fields=[correction.column])
    correction.delete()
    Version.objects.update(corrected_at=timezone.now())


def apply_to_rows(version: Version) -> None:
    for correction in Correction.objects.all():
        _rows(correction).filter(version=version).update(**{correction.column: correction.value})


def overlay(version: Version) -> Overlay:
    """The corrections that change something in a version."""
    found: Overlay = {}
    for file, model in MODELS.items():
        corrections = Correction.objects.filter(file=file)
        rows = model._default_manager.filter(version=version, **{f"{model.KEY}__in": corrections.values("row_id")})
        imported = dict(rows.values_list(model.KEY, "imported"))
        changes: dict[str, dict[str, str]] = defaultdict(dict)
        for each in corrections:
            if each.row_id in imported and each.value != imported[each.row_id].get(each.column, ""):
                changes[each.row_id][each.column] = each.value
        if changes:
            found[file] = dict(changes)
    return found


def _rows(correction: Correction) -> QuerySet[CorrectableRow]:
    model = MODELS[correction.file]
    return model._default_manager.filter(version__in=Version.objects.all(), **{model.KEY: correction.row_id})
