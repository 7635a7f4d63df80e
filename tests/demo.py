"""The demo's buses, as riders see them."""

from databus.demo import fleet, town
from tests.harness import wait_until

# An automatic bus that starts on a layover may take minutes to be found, so test_fleet.py follows those.
SIGNED_ON = {f"demo-{block_id}" for block_id in town.BLOCKS if block_id not in fleet.AUTOMATIC}


def wait_for_the_buses_that_sign_on(stack, since):
    """A bus between two trips is briefly in no feed, so they need not all be there at once."""
    seen = set()

    def all_seen():
        positions = (entity.vehicle for entity in stack.feed("vehicle_positions").entity)
        seen.update(each.vehicle.id for each in positions if each.timestamp > since)
        return seen >= SIGNED_ON

    wait_until(all_seen, "every bus that signs on being published")
