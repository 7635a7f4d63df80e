from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models

MAX_ID_LENGTH = 100


def validate_name(name: str) -> None:
    """Refuse an id that is unsafe as an MQTT user name, a level of a topic or a line of the broker's files."""
    if not name.isprintable() or name != name.strip() or set(name) & set("/+#:%"):
        raise ValidationError("An id cannot hold / + # : % or a control character, nor begin or end with a space.")
    if name == settings.MQTT_USERNAME:
        raise ValidationError(f"The id {name} is kept for the server itself.")


class Reporter(models.Model):
    """A vehicle or gateway, which logs in to send telemetry. Only hashes of its secret are kept."""

    id = models.CharField(primary_key=True, max_length=MAX_ID_LENGTH, validators=[validate_name])
    secret_digest = models.CharField(max_length=64, editable=False, blank=True, db_index=True)
    broker_hash = models.CharField(max_length=200, editable=False, blank=True)

    class Meta:
        abstract = True
        ordering = ["id"]

    def __str__(self) -> str:
        return self.id

    def validate_unique(self, *args: Any, **kwargs: Any) -> None:
        super().validate_unique(*args, **kwargs)
        other = Gateway if isinstance(self, Vehicle) else Vehicle
        if other.objects.filter(id=self.id).exists():
            raise ValidationError({"id": f"A {other._meta.verbose_name} already has the id {self.id}."})


class Vehicle(Reporter):
    label = models.CharField(max_length=100, blank=True, help_text="What riders see on it. The id, if left blank.")
    auto = models.BooleanField("automatic", default=False, help_text="Databús finds its trips, with no sign-on.")
    capacity = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Riders, seated and standing. Turns a head count into an occupancy status."
    )


class Gateway(Reporter):
    """A credential that may report for any vehicle, such as that of a vendor's server."""
