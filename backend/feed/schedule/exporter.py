"""Publish the active schedule as feed.zip, and the next staged one as next.zip."""

import zipfile

from feed.publishing import files
from feed.schedule.edition import Edition
from feed.schedule.models import Version

# Held while the active version or a published zip changes, so that the two stay in step.
LOCK = "schedule"


def publish_gtfs_zip() -> None:
    """Bring both zips up to date, corrections included. One that is already right is not touched."""
    with files.lock(LOCK):
        if version := Version.objects.filter(state=Version.State.ACTIVE).first():
            edition = _publish(files.SCHEDULE_ZIP, version)
            if edition.feed_version != version.feed_version:
                Version.objects.filter(pk=version.pk).update(feed_version=edition.feed_version)
    publish_next_zip()


def publish_next_zip() -> None:
    with files.lock(LOCK):
        if version := _next_version():
            _publish(files.NEXT_SCHEDULE_ZIP, version)
        else:
            files.path_of(files.NEXT_SCHEDULE_ZIP).unlink(missing_ok=True)


def zips_are_of_the_right_versions() -> bool:
    """Whether the zips hold the active and next versions. They may not after a restore, or a crash in a switch."""
    active = Version.objects.filter(state=Version.State.ACTIVE).first()
    expected = {files.SCHEDULE_ZIP: active, files.NEXT_SCHEDULE_ZIP: _next_version()}
    return all(_fingerprint(name).split()[:1] == ([each.digest] if each else []) for name, each in expected.items())


def _next_version() -> Version | None:
    return Version.objects.filter(state=Version.State.STAGED).exclude(activate_on=None).order_by("activate_on").first()


def _publish(name: str, version: Version) -> Edition:
    edition = Edition(version)
    if _fingerprint(name) != edition.fingerprint:
        with files.replacing(name) as file:
            edition.write(file)
    return edition


def _fingerprint(name: str) -> str:
    try:
        with zipfile.ZipFile(files.path_of(name)) as published:
            return published.comment.decode(errors="replace")
    except (FileNotFoundError, zipfile.BadZipFile):
        return ""
