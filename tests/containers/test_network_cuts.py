"""Each server drops off the network in turn, so that connections to it hang, and then comes back as it was."""

import pytest

from tests.containers.outage import REPORTED_DOWN, last_out, recovering

pytestmark = pytest.mark.containers


@pytest.mark.parametrize("server", REPORTED_DOWN)
def test_the_feeds_are_back_within_a_minute_and_nothing_is_lost(project, service, server):
    with recovering(service), project.container(server).unplugged():
        last_out(service, server)
