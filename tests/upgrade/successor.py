"""The working tree, running on what a release left, with the agency's buses still out."""

import time

from tests.harness import wait_until
from tests.upgrade import answers
from tests.upgrade.installation import GATEWAY, UNDER_WAY
from tests.upgrade.rows import read_rows

FEEDS = ("vehicle_positions", "trip_updates", "alerts")


class Successor:
    """Notes the rows and the answers before any test can change them."""

    def __init__(self, stack, old, reported_until):
        self.stack, self._old, self._reported_until = stack, old, reported_until
        stack.token = old.tokens["dispatcher-1"]
        self.rows = read_rows(stack)
        self.started_at = time.time()
        self._trackers = {
            "signed-on": stack.tracker("bus-1", old.secrets["bus-1"]),
            "found": stack.tracker(GATEWAY, old.secrets[GATEWAY]),
        }
        # The release's own feeds are served until they are replaced, and prove nothing.
        wait_until(lambda: all(stack.feed(name).header.timestamp > old.stopped_at for name in FEEDS), "new feeds")
        self.answers = answers.ask(stack, old.session, old.runs.values())

    def wait_until(self, check, what):
        """Poll until `check` gives something true, with the buses reporting meanwhile."""

        def drive_and_check():
            now = time.time()
            for trip_id, tracker in self._trackers.items():
                assert tracker.refusal is None
                for fix in self._old.day.journey(trip_id).fixes(self._reported_until, now):
                    tracker.publish("position", fix, UNDER_WAY[trip_id])
            self._reported_until = now
            time.sleep(0.5)  # some checks read the whole database
            return check()

        return wait_until(drive_and_check, what)
