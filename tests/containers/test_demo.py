import subprocess
import time

import pytest

from databus.demo import fleet, town
from tests.containers.project import LONGEST_COMMAND_S, docker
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

    with project.output.open("w") as output:
        options = {"cwd": project.scratch, "env": project.env, "stdout": output, "stderr": output}
        up = subprocess.Popen("docker compose --profile demo up".split(), stdin=subprocess.DEVNULL, **options)  # noqa: SIM905
    try:
        wait_until(lambda: up.poll() is not None or project.is_healthy(), "health", LONGEST_COMMAND_S)
        assert up.poll() is None, project.output.read_text()
        wait_until(all_seen, "every bus that signs on being published")
        wait_until(lambda: project.feed("trip_updates").entity, "predictions")
        assert project.validator_errors() == []
        wait_until(lambda: project.sql("SELECT 1 FROM sources_source WHERE published > 0"), "the polled bus")
        assert "Admin password: " in project.output.read_text()
    finally:
        up.terminate()
        up.wait(LONGEST_COMMAND_S)

    project.shell("docker compose --profile demo down --volumes")
    ours = f"--filter=label=com.docker.compose.project={project.name}"
    assert (docker("ps", "--all", "--quiet", ours), docker("volume", "ls", "--quiet", ours)) == ("", "")
