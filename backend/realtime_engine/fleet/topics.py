"""The MQTT topics that vehicles report on."""

POSITION = "position"
OCCUPANCY = "occupancy"
ALL = "transit/vehicle/#"


def of(vehicle_id: str, kind: str) -> str:
    return f"transit/vehicle/{vehicle_id}/{kind}"


def split(topic: str) -> tuple[str, str]:
    """Split a topic into its vehicle id and its kind of message."""
    vehicle_id, _, kind = topic.removeprefix("transit/vehicle/").partition("/")
    return vehicle_id, kind
