"""Delete old versions, and what failed imports leave behind."""

import shutil
from datetime import datetime

from django.utils import timezone

from feed.schedule import steps
from feed.schedule.models import Agency, Chunk, Import, ReportLine, Route, Shape, Stop, StopTime, Trip, Version

INTERRUPTED = "The import was interrupted before it finished. Try it again."
UNCLAIMED_UPLOAD_S = 3600  # an upload is saved a moment before its import is


def delete_retired(before: datetime) -> int:
    """Delete the versions retired before a moment, and their imports, in small batches. Gives their number."""
    count = Version.objects.filter(state=Version.State.RETIRED, retired_at__lt=before).update(
        state=Version.State.DISCARDED
    )
    _delete_discarded()
    steps.delete(Import.objects.filter(requested_at__lt=before, version=None).exclude(status__in=Import.OPEN))
    return count


def has_leftovers() -> bool:
    unfinished = Version.objects.exclude(state__in=Version.USABLE)
    return unfinished.exists() or Import.objects.filter(status=Import.Status.RUNNING).exists()


def remove_leftovers() -> None:
    """Clear up after interrupted imports. The caller must hold the long jobs' turn, so that none is running."""
    Import.objects.filter(status=Import.Status.RUNNING).update(status=Import.Status.FAILED, message=INTERRUPTED, url="")
    Version.objects.filter(state=Version.State.IMPORTING).update(state=Version.State.DISCARDED)
    _delete_discarded()
    shutil.rmtree(Import.folder("scratch"))
    statuses = dict(Import.objects.exclude(upload="").values_list("upload", "status"))
    for path in Import.folder("uploads").iterdir():
        is_fresh = timezone.now().timestamp() - path.stat().st_mtime < UNCLAIMED_UPLOAD_S
        if not (statuses[path.name] in Import.OPEN if path.name in statuses else is_fresh):
            path.unlink()


def _delete_discarded() -> None:
    for version in Version.objects.filter(state=Version.State.DISCARDED):
        for model in (StopTime, Trip, Stop, Route, Agency, ReportLine):
            steps.delete(model._default_manager.filter(version=version))
        steps.delete(Shape.objects.filter(version=version), steps.SHAPES_PER_STEP)
        steps.delete(Chunk.objects.filter(version=version), 1)
        version.delete()
