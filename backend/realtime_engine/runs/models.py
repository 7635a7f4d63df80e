from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q

from feed.timetable.trips import TripKey
from realtime_engine.fleet.models import Vehicle
from realtime_engine.tracking.lifecycle import Event, OpenRun, Origin, State

IS_OPEN = Q(ended_at=None)
STATES = [(state.value, state.value) for state in State]


class RunQuerySet(models.QuerySet["Run"]):
    def open(self) -> "RunQuerySet":
        return self.filter(IS_OPEN)

    def on(self, *keys: TripKey) -> "RunQuerySet":
        """The runs on these instances and, where there are several, on any other that only mixes their parts."""
        return self.filter(**{f"{name}__in": {getattr(key, name) for key in keys} for name in TripKey._fields})

    def for_core(self) -> list[OpenRun]:
        columns = ("id", "vehicle_id", *TripKey._fields, "route_id", "state", "origin", "opened_at", "whole_block")
        return [
            OpenRun(pk, bus, TripKey(*key), route_id, State(state), Origin(origin), opened_at.timestamp(), whole)
            for pk, bus, *key, route_id, state, origin, opened_at, whole in self.order_by().values_list(*columns)
        ]


class Run(models.Model):
    """One vehicle on one trip instance."""

    vehicle = models.ForeignKey(Vehicle, models.PROTECT, related_name="runs")
    operator = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="runs")
    trip_id = models.TextField()
    start_date = models.CharField(max_length=8)
    start_time = models.CharField(max_length=9)
    route_id = models.TextField()
    state = models.CharField(max_length=16, choices=STATES)
    origin = models.CharField(max_length=16, choices=[(origin.value, origin.value) for origin in Origin])
    reason = models.TextField("why this trip", blank=True)
    whole_block = models.BooleanField(default=False, help_text="Whether the block's next trip opens after this one.")
    opened_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["start_date", "trip_id"])]
        constraints = [
            models.UniqueConstraint(fields=["vehicle"], condition=IS_OPEN, name="one_open_run_per_vehicle"),
            models.UniqueConstraint(fields=["operator"], condition=IS_OPEN, name="one_open_run_per_operator"),
            models.UniqueConstraint(fields=TripKey._fields, condition=IS_OPEN, name="one_open_run_per_trip_instance"),
        ]

    def __str__(self) -> str:
        return f"run {self.id}: vehicle {self.vehicle_id} on trip {self.trip_id}"

    @property
    def key(self) -> TripKey:
        return TripKey(self.trip_id, self.start_date, self.start_time)

    def for_core(self) -> OpenRun:
        status = State(self.state), Origin(self.origin), self.opened_at.timestamp()
        return OpenRun(self.id, self.vehicle_id, self.key, self.route_id, *status, self.whole_block)


class Transition(models.Model):
    """A step in a run's history. Until it is announced, it is also the outbox entry of its event."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="transitions")
    event = models.CharField(max_length=32, choices=[(event.value, event.value) for event in Event])
    from_state = models.CharField(max_length=16, choices=STATES)
    to_state = models.CharField(max_length=16, choices=STATES)
    timestamp = models.DateTimeField()
    actor = models.CharField(max_length=150, blank=True, help_text="Blank where Databús itself moved the run.")
    details: "models.JSONField[Any]" = models.JSONField(default=dict, blank=True)
    announced = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["id"], condition=Q(announced=False), name="transitions_to_announce")]

    def __str__(self) -> str:
        return self.event


class Position(models.Model):
    """A fix that was taken during a run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="positions", db_index=False)
    timestamp = models.FloatField()  # Unix seconds
    latitude = models.FloatField()
    longitude = models.FloatField()
    bearing = models.FloatField(null=True)
    speed_mps = models.FloatField(null=True)
    odometer_m = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "timestamp"], name="one_position_per_moment")]

    def __str__(self) -> str:
        return f"{self.latitude}, {self.longitude}"


class Arrival(models.Model):
    """A run at one stop: a stored `Visit`. Its moments are Unix seconds."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="arrivals", db_index=False)
    route_id = models.TextField()
    stop_sequence = models.BigIntegerField()
    stop_id = models.TextField()
    arrived_at = models.FloatField()
    departed_at = models.FloatField(null=True)
    scheduled_arrival = models.FloatField(null=True)
    scheduled_departure = models.FloatField(null=True)
    previous_stop_id = models.TextField(blank=True)
    running_s = models.FloatField(null=True)
    scheduled_running_s = models.FloatField()
    recorded_at = models.FloatField(db_index=True)  # when the row was last written, for those who read what is new

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "stop_sequence"], name="one_arrival_per_call")]

    def __str__(self) -> str:
        return f"stop {self.stop_id}"
