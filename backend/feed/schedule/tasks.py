"""The schedule's background work."""

from contextlib import suppress

from celery import shared_task

from feed import long_jobs
from feed.gtfs.errors import GtfsError
from feed.schedule import activation, exporter, importer, removal
from feed.schedule.models import Import, Source


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
def run_imports() -> None:
    """Carry out the imports asked for in the admin, and clear up after any that was killed."""
    waiting = Import.objects.filter(status=Import.Status.WAITING).order_by("pk")
    if waiting.exists() or removal.has_leftovers():
        with suppress(long_jobs.BusyError), long_jobs.turn(wait=False):  # beat asks again within a minute
            removal.remove_leftovers()
            while job := waiting.first():
                with suppress(GtfsError):  # the import's page tells the person who asked
                    importer.run_requested(job)


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
def activate_staged_schedule() -> None:
    """Activate a staged schedule at the start of its service day, and restore a zip that is missing."""
    if activation.due() or not exporter.zips_are_of_the_right_versions():
        with suppress(long_jobs.BusyError), long_jobs.turn(wait=False):
            activation.activate_due()
            exporter.publish_gtfs_zip()


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def check_schedule_source() -> None:
    """Import the schedule from its address, if it has changed."""
    if source := Source.objects.first():
        importer.check_source(source)
