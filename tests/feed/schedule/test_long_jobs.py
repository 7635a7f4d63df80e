from concurrent.futures import ThreadPoolExecutor

import pytest
from celery.app.trace import trace_task

from databus.celery import app
from feed import long_jobs
from feed.schedule import tasks
from tests.harness import wait_until
from tests.servers import queued


def elsewhere(job):
    with ThreadPoolExecutor() as pool:
        return pool.submit(job).result()


def take_turn():
    with long_jobs.turn(wait=False):
        return "taken"


def test_turns_nest_and_keep_others_out_until_the_outermost_ends():
    with long_jobs.turn():
        assert take_turn() == "taken"
        with pytest.raises(long_jobs.BusyError):
            elsewhere(take_turn)
    assert elsewhere(take_turn) == "taken"


def test_a_task_that_has_to_wait_gives_up_its_process_however_often(rabbitmq):
    queued("schedule_engine")
    request = {"id": "waiting", "retries": 500}
    with long_jobs.turn():
        traced = elsewhere(lambda: trace_task(tasks.check_schedule_source, "waiting", (), {}, request, app=app))
    assert traced.retval.exception.exc.when == long_jobs.RETRY_AFTER_S
    assert wait_until(lambda: queued("schedule_engine")) == [("check_schedule_source", [])]
