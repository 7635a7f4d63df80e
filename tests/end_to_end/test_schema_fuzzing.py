"""Schemathesis sends the API what its OpenAPI schema allows, and what it forbids. No answer may be a server error."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import requests

from feed.permissions import Role
from realtime_engine.staff.accounts import create_user

pytestmark = pytest.mark.slow

# Real values are mixed in, so that requests get past the look-ups and reach the work.
CONFIGURATION = """
seed = 1
checks = {{enabled = false, not_a_server_error.enabled = true}}
phases.stateful.enabled = false
request-timeout = 120
suppress-health-check = ["all"]
warnings = false

[dictionaries]
run.values = [{run.id}]
vehicle.values = ["7", "8"]
trip.values = ["out", "back", "later"]
route.values = ["{run.route_id}"]
stop.values = ["A", "B", "D"]
day.values = ["{run.start_date}"]

[parameters]
{bindings}
"""
REAL = {
    "run": ["path.run_id"],
    "vehicle": ["body.vehicle_id", "query.id"],
    "trip": ["body.trip_id", "query.trip_id", "body.entities[*].trip_id"],
    "route": ["body.route_id", "query.route_id", "body.entities[*].route_id"],
    "stop": ["body.stop_id", "query.stop_id", "body.entities[*].stop_id"],
    "day": ["body.start_date"],
}
# With no worker running, 503 is the health check's right answer.
HEALTH = "/api/health"


@pytest.mark.parametrize("as_tracker", [False, True], ids=["staff", "tracker"])
def test_no_request_gets_a_server_error(agency, live_server, tmp_path, as_tracker):
    run = agency.start_run()
    agency.drive()
    bindings = (f'"{key}" = {{dictionary = "{name}", probability = 0.7}}' for name in REAL for key in REAL[name])
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(run=run, bindings="\n".join(bindings)))
    token = agency.gateway("hub") if as_tracker else create_user("boss", Role.ADMIN).token
    schema = f"{live_server.url}/api/schema/?format=json"
    paths = requests.get(schema, timeout=120).json()["paths"]
    chosen = [path for path in paths if path.startswith("/api/telemetry") == as_tracker and path != HEALTH]

    command = [Path(sys.executable).with_name("schemathesis"), "run", schema, f"--header=Authorization: Token {token}"]
    command += ["--max-examples=25", "--generation-deterministic", "--report-junit-path=report.xml"]
    command += [f"--include-path={path}" for path in chosen]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    tested = {case.get("name").split()[-1] for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase")}
    assert tested == set(chosen) != set()
