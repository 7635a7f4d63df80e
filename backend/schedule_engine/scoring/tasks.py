import time

from celery import shared_task

from feed import long_jobs
from schedule_engine.scoring import counting, punctuality, sampling


@shared_task(queue="schedule_engine")
def score_predictions() -> None:
    """Sample TripUpdates, and score earlier samples against new arrivals."""
    sampling.take(int(time.time()))
    counting.catch_up(time.time())


@shared_task(queue="schedule_engine", time_limit=long_jobs.TIME_LIMIT_S)
@long_jobs.one_at_a_time
def recount_punctuality() -> None:
    """Recount on-time performance for the days that have new arrivals."""
    punctuality.recount()
