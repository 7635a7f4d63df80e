"""Issues, revokes and recognises the secrets of vehicles and gateways."""

import hashlib
import secrets
from collections.abc import Iterable

from django.db import transaction

from realtime_engine.fleet import broker_access
from realtime_engine.fleet.models import Gateway, Reporter, Vehicle


def issue(reporters: Iterable[Reporter]) -> dict[str, str]:
    """Save each reporter with a new secret, which ends its old one. Returns the secrets by id."""
    issued = {}
    with transaction.atomic():
        for reporter in reporters:
            issued[reporter.id] = secret = secrets.token_hex(16)
            reporter.secret_digest, reporter.broker_hash = _digest(secret), broker_access.password_hash(secret)
            reporter.full_clean()
            reporter.save()
        transaction.on_commit(broker_access.write)
    return issued


def issue_vehicle(vehicle_id: str, auto: bool = False) -> str:
    vehicle = Vehicle.objects.filter(id=vehicle_id).first() or Vehicle(id=vehicle_id)
    vehicle.auto = auto
    return issue([vehicle])[vehicle_id]


def revoke(reporters: Iterable[Reporter]) -> None:
    with transaction.atomic():
        for reporter in reporters:
            reporter.secret_digest = reporter.broker_hash = ""
            reporter.save()
        transaction.on_commit(broker_access.write)


def holder_of(secret: str) -> Vehicle | Gateway | None:
    digest = _digest(secret)
    return Vehicle.objects.filter(secret_digest=digest).first() or Gateway.objects.filter(secret_digest=digest).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
