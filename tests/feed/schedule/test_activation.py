from datetime import UTC, date, datetime

import pytest

from feed.publishing import files
from feed.schedule import activation, active, removal, tasks
from feed.schedule.models import Chunk, StopTime, Version
from tests.feed.schedule.zips import published, published_rows
from tests.town import at

TUESDAY, WEDNESDAY = date(2027, 1, 5), date(2027, 1, 6)


@pytest.fixture
def first(load, town, set_clock):
    set_clock(at("12:00"))
    return load(town)


def test_a_staged_version_is_downloadable_and_becomes_active_at_the_start_of_its_day(first, load, town, set_clock):
    staged = load(town.trip("u", "A 09:00, B 09:05"), TUESDAY)
    coming = files.path_of(files.NEXT_SCHEDULE_ZIP).read_bytes()
    set_clock(at("23:59:59"))  # already Tuesday in UTC
    tasks.activate_staged_schedule()
    assert (active.version(), len(published_rows("trips.txt"))) == (first, 1)
    set_clock(at("00:00", "20270105"))
    tasks.activate_staged_schedule()
    assert (active.version(), files.path_of(files.SCHEDULE_ZIP).read_bytes()) == (staged, coming)
    assert not files.path_of(files.NEXT_SCHEDULE_ZIP).exists()


def test_a_day_that_has_begun_activates_at_once(first, load, town):
    assert load(town.trip("u", "A 09:00, B 09:05"), date(2027, 1, 4)).state == "active"


def test_a_second_version_for_one_day_takes_the_place_of_the_first(first, load, town):
    load(town.trip("u", "A 09:00, B 09:05"), TUESDAY)
    mended = load(town.trip("v", "A 10:00, B 10:05"), TUESDAY)
    assert Version.objects.get(state="staged") == mended
    assert len(published_rows("trips.txt", files.NEXT_SCHEDULE_ZIP)) == 3
    assert activation.previous() is None


def test_after_an_outage_the_latest_version_that_is_due_becomes_active(first, load, town, set_clock):
    load(town.trip("u", "A 09:00, B 09:05"), TUESDAY)
    latest = load(town.trip("v", "A 10:00, B 10:05"), WEDNESDAY)
    set_clock(at("12:00", "20270107"))
    tasks.activate_staged_schedule()
    assert (active.version(), activation.previous(), activation.due()) == (latest, first, [])


def test_the_usual_schedule_can_be_staged_to_return_after_a_holiday(first, load, town, set_clock, tmp_path):
    usual = published()
    town.tables["stops.txt"][0]["stop_name"] = "Fair"
    load(town, TUESDAY)
    town.tables["stops.txt"][0]["stop_name"] = "Stop A"
    load(town, WEDNESDAY)
    for day, is_usual in (("20270105", False), ("20270106", True)):
        set_clock(at("00:01", day))
        tasks.activate_staged_schedule()
        assert (published() == usual) == is_usual


def test_a_lost_zip_is_published_again(first):
    before = published()
    files.path_of(files.SCHEDULE_ZIP).unlink()
    tasks.activate_staged_schedule()
    assert published() == before


@pytest.mark.parametrize(
    ("end_date", "days", "warning"),
    [("20270204", 31, ""), ("20270203", 30, "in 30 days"), ("20270104", 0, "today"), ("20270103", -1, "ran out")],
)
def test_the_warning_starts_30_days_before_the_end(first, load, town, end_date, days, warning):
    town.tables["calendar.txt"][0]["end_date"] = end_date
    load(town)
    assert active.days_left() == days
    assert warning in active.expiry_warning() if warning else not active.expiry_warning()


@pytest.mark.parametrize(("takes_over", "warned"), [(TUESDAY, False), (WEDNESDAY, True)])
def test_a_staged_successor_ends_the_warning_unless_it_leaves_a_gap(first, load, town, takes_over, warned):
    town.tables["calendar.txt"][0]["end_date"] = "20270104"
    load(town)
    town.tables["calendar.txt"][0]["end_date"] = "20280101"
    load(town, takes_over)
    assert bool(active.expiry_warning()) == warned


def test_only_versions_retired_before_the_cutoff_are_deleted(first, load, town, set_clock):
    second = load(town.trip("u", "A 09:00, B 09:05"))
    set_clock(at("14:00"))
    third = load(town.trip("v", "A 10:00, B 10:05"))
    assert removal.delete_retired(datetime.fromtimestamp(at("13:00"), UTC)) == 1
    for model in (StopTime, Chunk):
        assert set(model.objects.values_list("version", flat=True)) == {second.pk, third.pk}
