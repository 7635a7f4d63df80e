import re
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.core.validators import RegexValidator, URLValidator
from django.db import models, transaction
from django.db.models import Exists, OuterRef, Q
from django.dispatch import receiver
from google.transit import gtfs_realtime_pb2 as gtfs

from feed.agency_time import validate_order, validate_year
from feed.plan.handover import Handover
from feed.publishing import rebuilds
from feed.schedule.activation import schedule_replaced
from feed.schedule.models import Agency, Version
from feed.timetable.clock import format_date
from feed.timetable.trips import TripKey

LONGEST_HEADER, LONGEST_DESCRIPTION, LONGEST_ID = 500, 10_000, 1000
MOST_TRANSLATIONS, MOST_PERIODS, MOST_ENTITIES = 50, 400, 2000

LANGUAGE_CODE = re.compile(r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$")
validate_language = RegexValidator(LANGUAGE_CODE.pattern, "Use a language code such as en or es-CR.")


def _choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ").capitalize()) for name in names]


CAUSES = _choices(gtfs.Alert.Cause.keys())


def agency_language() -> str:
    """The schedule's `agency_lang`, where it is a language code."""
    agency = Agency.objects.filter(version__state=Version.State.ACTIVE).order_by("id").first()
    language: str = agency.imported.get("agency_lang", "") if agency else ""
    return language if LANGUAGE_CODE.match(language) else ""


class AlertQuerySet(models.QuerySet["Alert"]):
    def published(self) -> "AlertQuerySet":
        return self.filter(state=Alert.State.PUBLISHED)

    def whole(self) -> "AlertQuerySet":
        return self.prefetch_related("translations", "periods", "entities")

    def unended(self, now: datetime) -> "AlertQuerySet":
        periods = Period.objects.filter(alert=OuterRef("pk"))
        return self.filter(~Exists(periods) | Exists(periods.filter(Q(end=None) | Q(end__gt=now))))

    def archive_ended(self, now: datetime) -> int:
        ended = self.published().exclude(pk__in=self.published().unended(now))
        return ended.update(state=Alert.State.ARCHIVED) if ended.exists() else 0  # so as not to wait for a write lock


class Text(models.Model):
    header = models.CharField(max_length=LONGEST_HEADER, help_text="One line, which apps show first.")
    description = models.TextField(max_length=LONGEST_DESCRIPTION, blank=True, help_text="Plain text.")
    url = models.CharField("URL", max_length=2000, blank=True, validators=[URLValidator(["http", "https"])])

    class Meta:
        abstract = True


class Alert(Text):
    class State(models.TextChoices):
        DRAFT = "draft"
        PUBLISHED = "published"
        ARCHIVED = "archived"

    language = models.CharField(
        max_length=35,
        blank=True,
        validators=[validate_language],
        help_text="Of this text, such as en or es. Needed once there are translations.",
    )
    cause = models.CharField(max_length=32, choices=CAUSES, default="UNKNOWN_CAUSE")
    effect = models.CharField(max_length=32, choices=_choices(gtfs.Alert.Effect.keys()), default="UNKNOWN_EFFECT")
    severity = models.CharField(
        max_length=32, choices=_choices(gtfs.Alert.SeverityLevel.keys()), default="UNKNOWN_SEVERITY"
    )
    state = models.CharField(
        max_length=16,
        choices=State,
        default=State.PUBLISHED,
        db_index=True,
        help_text="Riders see only published alerts. One is archived when its last period ends.",
    )
    withheld = models.BooleanField(default=False, editable=False)  # archived only while a change overrides it
    made_by = models.CharField(max_length=150, editable=False)
    made_at = models.DateTimeField(auto_now_add=True)
    edited_by = models.CharField(max_length=150, editable=False, blank=True)
    edited_at = models.DateTimeField(auto_now=True)

    objects = AlertQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.header

    @transaction.atomic
    def store(self, by: str, **parts: Iterable["Translation | Period | Entity"]) -> None:
        """Save it in someone's name. Any `translations`, `periods` or `entities` given replace those that it had."""
        setattr(self, "edited_by" if self.pk else "made_by", by)
        self.withheld &= self.state == self.State.ARCHIVED
        self.save()
        for name, given in parts.items():
            stored, rows = getattr(self, name), list(given)
            for row in rows:
                row.alert = self
            stored.all().delete()
            stored.bulk_create(rows)
        rebuilds.on_commit("alerts")


class Translation(Text):
    alert = models.ForeignKey(Alert, models.CASCADE, related_name="translations")
    language = models.CharField(max_length=35, validators=[validate_language], help_text="Such as en or es.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.language


class Period(models.Model):
    alert = models.ForeignKey(Alert, models.CASCADE, related_name="periods")
    start = models.DateTimeField(null=True, blank=True, validators=[validate_year])
    end = models.DateTimeField(null=True, blank=True, validators=[validate_year])

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"period {self.pk}"

    def clean(self) -> None:
        validate_order(self.start, self.end)


class Entity(models.Model):
    """A selector of GTFS Realtime: it means what matches all of its fields. Its ids are text, for any schedule."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="entities")
    agency_id = models.CharField("agency", max_length=LONGEST_ID, blank=True)
    route_id = models.CharField("route", max_length=LONGEST_ID, blank=True)
    route_type = models.PositiveSmallIntegerField(null=True, blank=True)
    direction_id = models.PositiveSmallIntegerField("direction", null=True, blank=True, choices=[(0, "0"), (1, "1")])
    stop_id = models.CharField("stop", max_length=LONGEST_ID, blank=True)
    trip_id = models.CharField("trip", max_length=LONGEST_ID, blank=True)
    start_date = models.DateField("trip's date", null=True, blank=True)
    start_time = models.CharField("trip's start", max_length=9, blank=True)
    lost_digest = models.CharField(max_length=32, blank=True, editable=False)  # of its trip, while no schedule has that

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return ", ".join(f"{field.removesuffix('_id')} {gtfs_id}" for field, gtfs_id in self.ids().items())

    @property
    def key(self) -> TripKey:
        return TripKey(self.trip_id, format_date(self.start_date) if self.start_date else "", self.start_time)

    def ids(self) -> dict[str, str]:
        ids = {"agency_id": self.agency_id, "route_id": self.route_id, "stop_id": self.stop_id, "trip_id": self.trip_id}
        return {field: gtfs_id for field, gtfs_id in ids.items() if gtfs_id}


@receiver(schedule_replaced)
def _carry_entities_over(handover: Handover, **kwargs: Any) -> None:
    ended = Q(start_date__lt=handover.new.earliest_day(time.time()))
    for entity in Entity.objects.exclude(trip_id="").exclude(ended).exclude(start_date=None, alert__state="archived"):
        (entity.trip_id, _, entity.start_time), entity.lost_digest = handover.trip(entity.key, entity.lost_digest)
        entity.save()
