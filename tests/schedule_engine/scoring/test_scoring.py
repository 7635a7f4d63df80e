import time
from datetime import date, timedelta

import pytest
from google.transit.gtfs_realtime_pb2 import FeedMessage

from databus.operations.tasks import clean_prediction_samples
from feed.publishing import files
from feed.timetable.clock import DAY_S
from realtime_engine.runs.models import Arrival
from schedule_engine.scoring import accuracy, samples, tasks, totals
from schedule_engine.scoring.models import Punctuality, Sample, Score
from schedule_engine.scoring.report import Calls, report
from tests.arrivals import EIGHT, arrive, stored_run
from tests.town import MONDAY

pytestmark = pytest.mark.django_db
DAY = date.fromisoformat(MONDAY)
B, C = 2, 3


def publish(answers, at=EIGHT):
    """`answers` has, by trip and stop_sequence, the seconds after eight."""
    message = FeedMessage(header={"gtfs_realtime_version": "2.0"})
    for trip_id, stops in answers.items():
        trip = {"trip_id": trip_id, "start_date": MONDAY, "start_time": "08:00:00"}
        updates = [{"stop_sequence": each, "arrival": {"time": EIGHT + after_s}} for each, after_s in stops.items()]
        message.entity.add(id=trip_id, trip_update={"trip": trip, "stop_time_update": updates})
    files.publish(files.realtime("trip_updates"), message.SerializeToString(), at)


def sample(answers, at=EIGHT):
    publish(answers, at)
    samples.take(at)


def scored(**selection):
    totals.catch_up(EIGHT + 9000)
    return report(DAY, DAY, **selection)


@pytest.mark.parametrize(
    ("ahead_s", "horizon", "early_s", "late_s"),
    [(0, 0, 30, 90), (179, 0, 30, 90), (180, 1, 60, 150), (360, 2, 60, 210), (600, 3, 90, 270), (899, 3, 90, 270)],
)
def test_an_answer_is_accurate_within_the_margins_of_its_horizon(ahead_s, horizon, early_s, late_s):
    errors_s = {"too early": -early_s - 1, "early": -early_s, "late": late_s, "too late": late_s + 1}
    sample({name: {B: ahead_s - error_s} for name, error_s in errors_s.items()})
    for name in errors_s:
        arrive(stored_run(name, route_id=name), "AB", EIGHT + ahead_s)
    found = scored()
    accuracies = {name: figures.accuracy for name, figures in found.by_route.items()}
    assert accuracies == {"too early": 0, "early": 100, "late": 100, "too late": 0}
    assert list(found.by_horizon) == [horizon]


def test_a_first_stop_and_one_passed_or_fifteen_minutes_away_are_no_questions():
    sample({"out": {1: 5, B: 0, C: 900}})
    arrive(stored_run(), "A", EIGHT + 5)
    arrive(stored_run(), "AB", EIGHT - 1)
    arrive(stored_run(), "BC", EIGHT + 900)
    assert scored().overall.sampled == 0


def test_missing_stops_and_trips_count_against_completeness_and_not_accuracy():
    sample({"out": {B: 100}})
    for run in stored_run("out"), stored_run("not in the feed"):
        arrive(run, "AB", EIGHT + 100, late_s=200)
        arrive(run, "BC", EIGHT + 400, late_s=200)
    assert scored().overall == (4, 100, 25, 50, 100)


def test_each_horizon_weighs_the_same_and_a_headway_has_no_timetable_to_score():
    sample({"a": {B: 100, C: 100}, "b": {B: 100}, "c": {B: 100}})
    for name in "bca":
        arrive(run := stored_run(name), "AB", EIGHT + 100, late_s=None)
    arrive(run, "BC", EIGHT + 800, late_s=None)
    found = scored()
    assert (found.overall, found.calls.total) == ((4, 50, 100, None, 0), 0)


def test_a_trip_that_had_no_run_yet_is_scored_apart():
    sample({"out": {B: 700}})
    arrive(stored_run(opened_at=EIGHT + 400), "AB", EIGHT + 700)
    assert (scored().overall.sampled, scored(has_run=False).overall.accuracy) == (0, 100)


def test_a_stale_feed_and_an_outage_give_no_answers():
    sample({"out": {B: 700}})
    samples.take(EIGHT + 60)
    sample({"out": {B: 700}}, EIGHT + 540)
    arrive(stored_run(), "AB", EIGHT + 700)
    assert scored().overall[:3] == (10, 100, 20)


def test_samples_stay_small_in_a_big_fleet_and_still_estimate_the_whole():
    for minute in range(15):
        sample({str(trip): {B: 890} for trip in range(300)}, EIGHT + 60 * minute)
        samples.take(EIGHT + 60 * minute + 5)
    assert [len(samples.answers_of(each)) for each in Sample.objects.all()] == [samples.TRIPS_PER_SAMPLE] * 15
    for trip in range(400):
        arrive(stored_run(str(trip)), "AB", EIGHT + 890)
    assert scored().overall.completeness == pytest.approx(75, abs=6)
    assert sum(Score.objects.values_list("asked", flat=True)) == pytest.approx(15 * 400, rel=0.15)


def test_an_arrival_counts_once_though_rewritten_delivered_late_or_seen_by_overlapping_tasks(monkeypatch):
    def overtaken(page):
        monkeypatch.undo()
        totals.catch_up(EIGHT + 9000)
        return accuracy.score(page)

    sample({"out": {B: 100, C: 300}})
    run = stored_run()
    arrive(run, "AB", EIGHT + 100, dwell_s=None)
    totals.catch_up(EIGHT + 110)
    assert not Score.objects.exists()
    totals.catch_up(EIGHT + 200)
    arrive(run, "AB", EIGHT + 100, recorded_at=EIGHT + 7000)
    arrive(run, "BC", EIGHT + 300, recorded_at=EIGHT + 7000)
    monkeypatch.setattr(accuracy, "score", overtaken)
    found = scored()
    assert (found.overall.sampled, found.calls.total) == (2, 2)


@pytest.mark.parametrize(
    ("late_s", "dwell_s", "verdict"),
    [(-71, 10, "early"), (-70, 10, "on_time"), (290, 10, "on_time"), (291, 10, "late"), (-400, None, "on_time")],
)
def test_a_call_is_on_time_if_it_leaves_from_one_minute_early_to_five_late(late_s, dwell_s, verdict):
    arrive(stored_run(), "AB", EIGHT, late_s=late_s, dwell_s=dwell_s)
    assert scored().calls_by_route == {"R": Calls(**{verdict: 1})}


def test_the_nightly_recount_takes_in_departures_and_leaves_days_with_nothing_new():
    arrive(stored_run(start_date="20270103"), "AB", EIGHT)
    scored()
    tasks.recount_punctuality()
    Arrival.objects.all().delete()
    arrive(run := stored_run(), "AB", EIGHT, dwell_s=None)
    assert scored().calls == Calls(on_time=1)
    arrive(run, "AB", EIGHT, dwell_s=400)
    arrive(run, "BC", EIGHT + 600, late_s=400)
    tasks.recount_punctuality()
    assert scored().calls == Calls(late=2)
    assert report(DAY - timedelta(1), DAY).calls == Calls(on_time=1, late=2)


def test_the_published_feed_is_scored_against_the_bus_that_then_arrives(agency, time_machine):
    agency.start_run()
    agency.drive()
    for after_s in range(300, 900, 60):
        time_machine.move_to(agency.started_at + after_s + 5, tick=False)
        agency.drive(from_s=after_s - 40, to_s=min(after_s, 620))
        agency.build("trip_updates")
        tasks.score_predictions()
    assert report(date.min, date.max).overall == (7, 100, 100, 100, 100)


def test_old_samples_go_and_daily_totals_last_as_long_as_runs():
    for age_days in (89, 91, 402):
        at = int(time.time()) - age_days * DAY_S
        Sample.objects.create(taken_at=at, share=1)
        Punctuality.objects.create(day=time.strftime("%F", time.gmtime(at)), early=0, on_time=0, late=0, additions=0)
    clean_prediction_samples()
    assert (Sample.objects.count(), Punctuality.objects.count()) == (1, 2)
