from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver
from rest_framework.authtoken.models import Token


class LoginAttempt(models.Model):
    """A recent try at logging in. It is kept in SQL, so that the limit on logins holds while Redis is down."""

    network = models.CharField(max_length=64)
    username_digest = models.CharField(max_length=64)  # people type their password there by mistake
    succeeded = models.BooleanField(default=False)
    counts_until = models.DateTimeField(db_index=True)

    class Meta:
        indexes = [models.Index(fields=["network", "username_digest"], name="login_attempt_origin")]

    def __str__(self) -> str:
        return self.network


@receiver(post_save, sender=User)
def _end_token_with_password(instance: User, **kwargs: Any) -> None:
    """Delete the token when the password changes, since whoever knew the old one could have exchanged it for that."""
    # Django keeps a new password there until it is saved, and not when it merely upgrades a hash.
    if getattr(instance, "_password", None) is not None:
        Token.objects.filter(user=instance).delete()
