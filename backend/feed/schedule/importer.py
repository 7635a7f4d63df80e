"""Import a schedule from a file, an upload or an address. Whatever goes wrong, the active one stays as it was."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from django.utils import timezone

from feed import long_jobs
from feed.gtfs.errors import GtfsError
from feed.schedule import activation, active, differences, exporter, parsed_schedule, removal, version_writer
from feed.schedule.download import Validators, download, is_url, without_secrets
from feed.schedule.models import Import, Source, Version
from feed.schedule.parsed_schedule import OnProgress, ParsedSchedule

PROGRESS_EVERY_S = 1.0


def import_gtfs(
    source: str | Path,
    activate_on: date | None = None,
    *,
    check_daily: bool = False,
    on_progress: OnProgress | None = None,
) -> Import:
    """Import a zip or an address now. With no date it is active and published on return. Raises GtfsError."""
    url = str(source) if is_url(str(source)) else ""
    name = without_secrets(url) if url else Path(source).name
    job = Import(source=name, url=url, activate_on=activate_on, check_daily=check_daily)
    _run(job, Path(source).expanduser(), on_progress)
    return job


def run_requested(job: Import) -> None:
    """Carry out an import that was asked for in the admin."""
    _run(job, Import.folder("uploads") / job.upload)


def check_source(source: Source) -> None:
    """Import what the address serves, if that has changed. A new schedule waits for its next day of service."""
    job = Import(source=str(source), message="Checking for a new schedule")
    try:
        with _running(job) as scratch:
            path, progress = scratch / "download.zip", _Progress(job)
            if validators := download(source.url, path, Validators(source.etag, source.last_modified)):
                parsed = parsed_schedule.read(path, scratch, progress)
                if parsed.digest != source.digest:
                    _follow(source, job, parsed, progress)
                Source.objects.filter(pk=source.pk).update(digest=parsed.digest, **validators._asdict())
            if job.version is None:
                job.message = "Unchanged."
    finally:
        Source.objects.filter(pk=source.pk).update(outcome=job.message, checked_at=timezone.now())
    if job.version is None:
        job.delete()


def _run(job: Import, path: Path, on_progress: OnProgress | None = None) -> None:
    with _running(job) as scratch:
        progress, validators = _Progress(job, on_progress), None
        if job.url:
            progress("Downloading", 0)
            path = scratch / "download.zip"
            validators = download(job.url, path, Validators())
        parsed = parsed_schedule.read(path, scratch, progress)
        _adopt(job, parsed, progress)
        if job.check_daily and validators:
            fields = {"url": job.url, "digest": parsed.digest, "outcome": job.message, **validators._asdict()}
            Source.objects.update_or_create(pk=1, defaults=fields)


@contextmanager
def _running(job: Import) -> Iterator[Path]:
    """Run a block as the import: give it an empty folder, record its outcome, and clear up after it."""
    with long_jobs.turn():
        removal.remove_leftovers()
        job.status = Import.Status.RUNNING
        job.save()
        gc.disable()  # rows make no cycles, and searching millions for some takes a fifth of the time
        try:
            yield Import.folder("scratch")
        except BaseException as error:
            job.status, job.message = Import.Status.FAILED, _explain(error)
            raise
        else:
            job.status, job.percent = Import.Status.DONE, 100
        finally:
            gc.enable()
            job.url = ""
            job.save()
            removal.remove_leftovers()


def _explain(error: BaseException) -> str:
    if isinstance(error, GtfsError):
        return str(error)
    return f"The import stopped: {error!r}" if isinstance(error, Exception) else removal.INTERRUPTED


def _follow(source: Source, job: Import, parsed: ParsedSchedule, progress: OnProgress) -> None:
    """Adopt the source's new schedule, and unstage its previous one if that would later displace it."""
    job.activate_on = parsed.next_day(timezone.now().timestamp())
    if job.activate_on is None:
        raise GtfsError("The address now serves a schedule that has already run out, so it was not imported.")
    _adopt(job, parsed, progress)
    staged = Version.objects.filter(state=Version.State.STAGED, digest=source.digest)
    for superseded in staged.filter(activate_on__range=(job.activate_on, parsed.days()[1])):
        activation.unstage(superseded)


def _adopt(job: Import, parsed: ParsedSchedule, progress: OnProgress) -> None:
    """Make the schedule active or staged. One that is already stored makes no new version."""
    current = active.version()
    if current and current.digest == parsed.digest and not _is_replaced_before(job.activate_on):
        job.version, job.message = current, f"Unchanged: {current} has the same content, and stays active."
        exporter.publish_gtfs_zip()
        return
    stored = Version.objects.filter(digest=parsed.digest, state__in=(Version.State.STAGED, Version.State.RETIRED))
    job.version = version = stored.first() or version_writer.store(parsed, job.source, progress)
    progress("Publishing", 0.99)
    if job.activate_on or job.hold:
        activation.stage(version, job.activate_on or version.activate_on)
    else:
        activation.activate(version)
    job.message = version.standing()
    if current:
        job.message += f" {differences.summary(differences.between(current, version))}"


def _is_replaced_before(day: date | None) -> bool:
    """Whether a staged version takes over before that day, as a holiday timetable would."""
    return day is not None and Version.objects.filter(state=Version.State.STAGED, activate_on__lt=day).exists()


class _Progress:
    def __init__(self, job: Import, listener: OnProgress | None = None) -> None:
        self._job, self._listener, self._next_at = job, listener, 0.0

    def __call__(self, doing: str, share: float) -> None:
        if self._listener:
            self._listener(doing, share)
        if time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + PROGRESS_EVERY_S
            self._job.message, self._job.percent = doing, int(share * 100)
            self._job.save(update_fields=["message", "percent"])
