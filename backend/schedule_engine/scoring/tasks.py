import time

from celery import shared_task

from feed import long_jobs
from schedule_engine.scoring import samples, totals


@shared_task(queue="schedule_engine")
def score_predictions() -> None:
    """Sample TripUpdates, and score earlier samples against new arrivals."""
    samples.take(int(time.time()))
    totals.catch_up(time.time())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def recount_punctuality() -> None:
    """Recount on-time performance for the days that have new arrivals."""
    totals.recount_punctuality()
