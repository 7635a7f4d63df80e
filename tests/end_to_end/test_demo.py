import sqlite3
import time
from contextlib import closing

import pytest

from tests.demo import wait_for_the_buses_that_sign_on
from tests.harness import wait_until


def polled_readings(stack):
    with closing(sqlite3.connect(stack.folder.root / "demo/databus.sqlite3")) as database:
        return database.execute("SELECT total(published) FROM sources_source").fetchone()[0]


@pytest.mark.slow
def test_the_demo_fills_the_feeds_apart_from_real_data_and_again_after_a_restart(new_stack):
    stack = new_stack(env={"DATABASE_URL": "sqlite:///real.sqlite3"})
    for _ in range(2):
        with stack.running("demo"):
            began, polled = time.time(), polled_readings(stack)
            wait_for_the_buses_that_sign_on(stack, since=began)
            wait_until(lambda: polled_readings(stack) > polled)  # noqa: B023
            wait_until(lambda: stack.feed("trip_updates").entity)
            assert stack.validator_errors() == []
    assert (stack.folder.root / "demo/databus.sqlite3").exists()
    assert not (stack.scratch / "real.sqlite3").exists()
    assert not (stack.folder.root / "published").exists()
