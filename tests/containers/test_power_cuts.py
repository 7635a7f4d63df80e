"""Each server freezes in turn, and then restarts without closing a connection, as in a power cut or a failover."""

import time

import pytest

from tests.containers.outage import REPORTED_DOWN, last_out, recovering

pytestmark = pytest.mark.containers

# Each of these acknowledges a fix up to this long before it is on disk.
UNSAVED_S = {"state": 2, "telemetry-broker": 2}


@pytest.mark.parametrize("server", REPORTED_DOWN)
def test_the_feeds_are_back_within_a_minute_and_nothing_that_was_saved_is_lost(project, service, server):
    container, began_at = project.container(server), time.time()
    with recovering(service), container.losing_power():
        if server in UNSAVED_S:
            service.excuse(began_at - UNSAVED_S[server], time.time())
        last_out(service, server)


def test_the_feeds_are_still_valid(service):
    assert service.stack.validator_errors() == []
