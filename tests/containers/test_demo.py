import time

import pytest

from databus.demo import fleet, town
from tests.containers.project import docker
from tests.harness import wait_until

pytestmark = pytest.mark.containers

# An automatic bus that starts on a layover may take minutes to be found.
SIGNED_ON = {f"demo-{block_id}" for block_id in town.BLOCKS if block_id not in fleet.AUTOMATIC}


def test_the_demo_profile_puts_buses_in_valid_feeds_and_can_be_erased(project):
    began, seen = time.time(), set()

    def all_seen():
        positions = (entity.vehicle for entity in project.feed("vehicle_positions").entity)
        seen.update(each.vehicle.id for each in positions if each.timestamp > began)
        return seen >= SIGNED_ON

    with project.in_foreground("docker compose --profile demo up", until=project.is_healthy):
        wait_until(all_seen, "every bus that signs on being published")
        wait_until(lambda: project.feed("trip_updates").entity, "predictions")
        assert project.validator_errors() == []
        wait_until(lambda: project.sql("SELECT 1 FROM sources_source WHERE published > 0"), "the polled bus")
        assert "Admin password: " in project.output.read_text()

    project.shell("docker compose --profile demo down --volumes")
    ours = f"--filter=label=com.docker.compose.project={project.name}"
    assert (docker("ps", "--all", "--quiet", ours), docker("volume", "ls", "--quiet", ours)) == ("", "")
