from django.db import models


class Sample(models.Model):
    """What TripUpdates said at one moment, about a random sample of trips."""

    taken_at = models.BigIntegerField(primary_key=True)  # Unix seconds
    share = models.FloatField()  # the chance that any one trip had of being drawn
    answers = models.BinaryField()

    def __str__(self) -> str:
        return f"sample at {self.taken_at}"


class Score(models.Model):
    """A service day's questions about one route at one horizon, scaled up from the samples."""

    KEY = ("has_run", "day", "route_id", "horizon")
    COUNTS = ("sampled", "asked", "answered", "accurate", "timetable_answered", "timetable_accurate")

    day = models.DateField()
    route_id = models.TextField()
    has_run = models.BooleanField()  # when the question was asked
    horizon = models.SmallIntegerField()  # an index into accuracy.HORIZONS
    sampled = models.FloatField()  # the one count that is not scaled
    asked = models.FloatField()
    answered = models.FloatField()
    accurate = models.FloatField()
    timetable_answered = models.FloatField()
    timetable_accurate = models.FloatField()

    class Meta:
        verbose_name_plural = "accuracy and punctuality"
        constraints = [
            models.UniqueConstraint(fields=["has_run", "day", "route_id", "horizon"], name="one_score_per_horizon")
        ]

    def __str__(self) -> str:
        return f"route {self.route_id} on {self.day}"


class Punctuality(models.Model):
    """A service day's calls on one route."""

    KEY = ("day", "route_id")
    COUNTS = ("early", "on_time", "late", "additions")

    day = models.DateField()
    route_id = models.TextField()
    early = models.IntegerField()
    on_time = models.IntegerField()
    late = models.IntegerField()
    additions = models.IntegerField()  # since it was last counted whole

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "route_id"], name="one_punctuality_per_route")]

    def __str__(self) -> str:
        return f"route {self.route_id} on {self.day}"


class ScoringCursor(models.Model):
    """A single row, which holds the id of the last arrival counted."""

    arrival_id = models.BigIntegerField(default=0)

    class Meta:
        db_table = "scoring_bookmark"

    def __str__(self) -> str:
        return f"arrival {self.arrival_id}"
