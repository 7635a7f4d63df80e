"""Move versions between staged, active and retired."""

from datetime import date

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from feed.gtfs.errors import GtfsError
from feed.plan.handover import Handover
from feed.publishing import files, rebuilds
from feed.schedule import active, exporter
from feed.schedule.edition import Edition
from feed.schedule.models import Version

State = Version.State

# Sent with a `handover`, inside the transaction that replaces one schedule with another, so that whatever names a trip
# can follow it. That may be in a command, with no service running.
schedule_replaced = Signal()


def activate(version: Version) -> None:
    """Write the zip, move the pointer, then put the zip in place: until the last moment, nothing has changed."""
    with files.lock(exporter.LOCK), files.replacing(files.SCHEDULE_ZIP) as file:
        edition = Edition(version)
        edition.write(file)
        file.flush()
        new = active.load(version)
        handover = Handover(active.timetable() or new, new)
        with transaction.atomic():
            _retire(Version.objects.filter(state=State.ACTIVE))
            _move(version, State.ACTIVE, activated_at=timezone.now(), feed_version=edition.feed_version)
            schedule_replaced.send(Version, handover=handover)
    rebuilds.on_commit(*files.REALTIME_FEEDS)  # so that no feed goes on naming what the served schedule lacks
    exporter.publish_next_zip()


def stage(version: Version, day: date | None) -> None:
    """Have a version become active on a day, in place of any other staged for it; with no day, have it wait."""
    if day and version.has_begun(day):
        activate(version)
        return
    with transaction.atomic():
        if day:
            _retire(Version.objects.filter(state=State.STAGED, activate_on=day))
        _move(version, State.STAGED, activate_on=day)
    exporter.publish_next_zip()


def unstage(version: Version) -> None:
    _retire(Version.objects.filter(pk=version.pk, state=State.STAGED))
    exporter.publish_next_zip()


def previous() -> Version | None:
    """The version that rolling back returns to."""
    return Version.objects.filter(state=State.RETIRED).exclude(activated_at=None).order_by("-activated_at").first()


def due() -> list[Version]:
    staged = Version.objects.filter(state=State.STAGED).order_by("activate_on")
    return [version for version in staged if version.activate_on and version.has_begun(version.activate_on)]


def activate_due() -> None:
    """Activate the staged version whose day has come. After a long outage, that is the latest of several."""
    if versions := due():
        _retire(Version.objects.filter(pk__in=[version.pk for version in versions[:-1]], state=State.STAGED))
        activate(versions[-1])


def _retire(versions: QuerySet[Version]) -> None:
    versions.update(state=State.RETIRED, retired_at=timezone.now(), activate_on=None)


def _move(version: Version, state: Version.State, **fields: object) -> None:
    movable = Version.objects.filter(pk=version.pk).exclude(state__in=(State.DISCARDED, State.ACTIVE))
    if not movable.update(**{"state": state, "retired_at": None, "activate_on": None} | fields):
        raise GtfsError(f"{version} has just been deleted or made active, so it was not {state}.")
    version.refresh_from_db()
