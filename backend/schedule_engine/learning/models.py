from uuid import uuid4

from django.db import models


class Checkpoint(models.Model):
    """A single row, which says which arrivals the stored stretches hold."""

    lineage = models.UUIDField(default=uuid4)  # new whenever learning starts afresh
    revision = models.BigIntegerField(default=0)
    settled_until = models.FloatField()  # every arrival recorded up to this moment is in, and perhaps some after it
    runs = models.BinaryField(default=b"")  # how far each recent run has been learnt

    def __str__(self) -> str:
        return f"revision {self.revision}"


class LearntStretch(models.Model):
    checkpoint = models.ForeignKey(Checkpoint, models.CASCADE, db_index=False)
    stop_id = models.TextField()
    previous_stop_id = models.TextField()
    packed = models.BinaryField()
    revision = models.BigIntegerField()  # of the checkpoint that last changed it
    learnt_at = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stop_id", "previous_stop_id"], name="one_row_per_stretch")]

    def __str__(self) -> str:
        return f"{self.previous_stop_id} to {self.stop_id}"
