from typing import Any

from django.db import models


class FailedTask(models.Model):
    """A task that failed. The same call failing again adds to its count."""

    name = models.CharField(max_length=200)
    arguments: "models.JSONField[Any]" = models.JSONField(default=dict)
    error = models.TextField()
    traceback = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=1)
    failed_at = models.DateTimeField("last failed at", db_index=True)

    class Meta:
        ordering = ["-failed_at"]

    def __str__(self) -> str:
        return self.name


class Status(models.Model):
    """A model with no table, which gives the operations page its place in the admin."""

    class Meta:
        managed = False
        verbose_name_plural = "status"

    def __str__(self) -> str:
        return "status"
