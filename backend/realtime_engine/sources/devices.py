"""The devices that a source reports, and their adoption as vehicles."""

import re
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction

from realtime_engine.fleet.models import Vehicle
from realtime_engine.sources.answers import Answer
from realtime_engine.sources.models import SOLE_DEVICE, Device, Kind, Source

MAX_UNKNOWN = 5000


def vehicles_of(source: Source) -> dict[str, str]:
    """Map the source's device ids to their vehicles' ids."""
    return dict(source.devices.exclude(vehicle=None).values_list("device_id", "vehicle_id"))


def note(source: Source, answer: Answer) -> None:
    """Store an answer's new devices. When the list of unknown ones is full, those no longer reported make room."""
    listed = dict(source.devices.values_list("device_id", "vehicle_id"))
    unknown = {device_id for device_id, vehicle_id in listed.items() if vehicle_id is None}
    new = [device_id for device_id in answer if device_id not in listed]
    room = max(MAX_UNKNOWN - len(unknown), 0)
    gone = sorted(unknown - answer.keys())[: max(len(new) - room, 0)]
    rows = [Device(source=source, device_id=each, name=answer[each].report.name) for each in new[: room + len(gone)]]
    if rows:
        with transaction.atomic():
            if Source.objects.select_for_update().filter(id=source.id).exists():
                source.devices.filter(vehicle=None, device_id__in=gone).delete()
                Device.objects.bulk_create(rows, ignore_conflicts=True)


def adopt(devices: Iterable[Device]) -> tuple[int, list[str]]:
    """Link each device to the vehicle of its id, or a new automatic one. Returns the count, and why any failed."""
    adopted, problems = 0, []
    for device in devices:
        try:
            device.vehicle = _vehicle_for(device)
        except ValidationError as error:
            problems.append(f"{device}: {' '.join(error.messages)}")
        else:
            device.save(update_fields=["vehicle"])
            adopted += 1
    return adopted, problems


def _vehicle_for(device: Device) -> Vehicle:
    new_id = re.sub(r"[/+#:%]", "-", _public_id(device))
    vehicle = Vehicle.objects.filter(id=device.device_id).first() or Vehicle.objects.filter(id=new_id).first()
    if vehicle is None:
        vehicle = Vehicle(id=new_id, label=device.name, auto=True)
        vehicle.full_clean()
        vehicle.save()
    elif other := vehicle.devices.first():
        raise ValidationError(f"Vehicle {vehicle} already follows {other} of {other.source}. Choose one by hand.")
    return vehicle


def _public_id(device: Device) -> str:
    if device.device_id == SOLE_DEVICE:
        return device.source.name
    # The feeds show vehicle ids, and whoever knows a Traccar identifier can send that server positions.
    return device.name if device.source.kind == Kind.TRACCAR and device.name else device.device_id
