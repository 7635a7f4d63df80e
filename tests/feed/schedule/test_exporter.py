import zipfile

import pytest
from django.core.management import CommandError, call_command

from feed.publishing import files
from feed.schedule import active, chunks, corrections
from feed.schedule.exporter import publish_gtfs_zip
from feed.schedule.importer import import_gtfs
from feed.schedule.models import Agency, Correction, Route, Stop
from tests.feed.schedule.zips import published, published_rows

pytestmark = pytest.mark.django_db


def served_version():
    return published_rows("feed_info.txt")[0]["feed_version"]


def test_every_file_column_and_row_comes_back(town, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 50)
    town.tables["stops.txt"][0] |= {"Shelter Type": 'glass, "new"', "stop_desc": "two\nlines"}
    town.add("translations", table_name="stops", field_name="stop_name", language="he", translation="תחנה")
    town.add("fare_products", fare_product_id="ride", amount="1.50", currency="USD")
    others = {
        "locations.geojson": b'{"a":  1}',
        "licence.txt": b"\xa9 Town\r\n",
        "docs/map.pdf": b"\0\1",
        "areas.txt": b"",
    }
    with zipfile.ZipFile(town.zip(tmp_path / "town.zip"), "a") as zipped:
        for name, content in others.items():
            zipped.writestr(name, content)
    import_gtfs(tmp_path / "town.zip")
    assert published().items() >= others.items()
    for name, rows in town.tables.items():
        assert [{key: value for key, value in row.items() if value} for row in published_rows(name)] == rows


def test_the_same_content_gives_the_same_bytes_on_another_day(load, town, tmp_path, time_machine):
    load(town)
    served = files.path_of(files.SCHEDULE_ZIP)
    before = served.stat()
    time_machine.move_to(4e9)
    publish_gtfs_zip()
    call_command("export_gtfs", tmp_path / "out.zip")
    assert (served.stat().st_ino, served.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert (tmp_path / "out.zip").read_bytes() == served.read_bytes()


def test_with_no_schedule_nothing_is_written(tmp_path):
    publish_gtfs_zip()
    with pytest.raises(CommandError, match="no active schedule"):
        call_command("export_gtfs", tmp_path / "out.zip")
    assert not list(tmp_path.rglob("*.zip"))


def test_a_schedule_without_feed_info_is_given_one_that_the_timetable_agrees_with(load, town):
    load(town)
    assert published_rows("feed_info.txt")[0]["feed_publisher_name"] == "Town"
    assert active.timetable().feed_version == served_version() != ""


def test_the_publishers_feed_version_is_kept(load, town):
    load(town.add("feed_info", feed_publisher_name="Town", feed_version="Winter"))
    assert active.timetable().feed_version == served_version() == "Winter"


def test_a_correction_goes_out_with_the_next_build_under_a_new_feed_version(load, town):
    load(town)
    before = served_version()
    corrections.correct(Route.objects.get(), "route_color", "0055A4")
    corrections.correct(Stop.objects.get(stop_id="B"), "stop_name", "Market")
    corrections.correct(Agency.objects.get(), "agency_name", "City")
    timetable = active.timetable()
    assert (timetable.routes["R"].color, timetable.trips["t"].pattern.stops[1].name) == ("0055A4", "Market")
    assert (timetable.agencies, timetable.feed_version) == ({"T": "City"}, before)
    publish_gtfs_zip()
    assert published_rows("routes.txt")[0]["route_color"] == "0055A4"
    assert [row["stop_name"] for row in published_rows("stops.txt")] == ["Stop A", "Market", "Stop C", "Stop D"]
    assert active.timetable().feed_version == served_version() != before


def test_a_correction_outlasts_the_next_import(load, town):
    load(town)
    corrections.correct(Stop.objects.get(stop_id="B"), "stop_name", "Market")
    version = load(town.trip("u", "A 09:00, B 09:05"))
    assert published_rows("stops.txt")[1]["stop_name"] == "Market"
    assert Stop.objects.get(version=version, stop_id="B").stop_name == "Market"


def test_a_withdrawn_correction_leaves_no_trace(load, town):
    load(town)
    before = published()
    for name in ("Market", "Stop B"):
        corrections.correct(Stop.objects.get(stop_id="B"), "stop_name", name)
        publish_gtfs_zip()
    assert (published(), Correction.objects.count(), active.timetable().stops["B"].name) == (before, 0, "Stop B")


@pytest.mark.parametrize("content", [b"zone,price_band\n1,2\n", b'area_id,area_name\n1,"North\n2,South\n'])
def test_an_unreadable_file_that_tracking_does_without_is_reported_and_published_as_it_came(town, tmp_path, content):
    with zipfile.ZipFile(town.zip(tmp_path / "town.zip"), "a") as zipped:
        zipped.writestr("areas.txt", content)
    version = import_gtfs(tmp_path / "town.zip").version
    assert (published()["areas.txt"], version.reportline_set.get().file) == (content, "areas.txt")
