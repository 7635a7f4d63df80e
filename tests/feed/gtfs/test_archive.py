import zipfile

import pytest

from feed.gtfs import archive
from feed.gtfs.errors import GtfsError, Report
from feed.gtfs.reference import NEEDED_FILES
from feed.timetable.builder import load_timetable
from tests.town import Town


def members(tmp_path, names):
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as zipped:
        for name in names:
            zipped.writestr(name, name)
    with archive.open_archive(tmp_path / "feed.zip", Report()) as opened:
        return set(opened.members)


@pytest.fixture
def town_zip(tmp_path):
    return Town().trip("t", "A 08:00, B 08:05, C 08:10, D 08:15").zip(tmp_path / "town.zip")


@pytest.mark.parametrize("folder", ["", "gtfs/", "a/b c/", "export\\"])
def test_files_are_found_in_a_folder_under_any_spelling_and_without_litter(tmp_path, folder):
    names = ["Agency.TXT", "stops.txt.txt", "routes.csv", "trips.txt", "Stop Times.txt", "Notes.pdf"]
    litter = [f"__MACOSX/{folder}._stops.txt", *(folder + name for name in (".DS_Store", "Thumbs.db", "../up.txt"))]
    assert members(tmp_path, [*(folder + name for name in names), *litter]) == {*NEEDED_FILES, "Notes.pdf"}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["gtfs.zip"], "give the zip inside, such as gtfs.zip"),
        (["agency.txt", "routes.txt", "trips.txt", "stop_times.txt"], "has no stops.txt"),
        ([f"{folder}/{name}" for folder in ("bus", "rail") for name in NEEDED_FILES], "in bus and in rail"),
        ([*NEEDED_FILES, "Stops.txt"], "holds stops.txt twice"),
    ],
)
def test_a_zip_that_is_not_one_schedule_is_refused(tmp_path, names, message):
    with pytest.raises(GtfsError, match=message):
        members(tmp_path, names)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MOST_ZIP_BYTES", "zip is larger than the limit"),
        ("MOST_UNPACKED_BYTES", "unpacks to more than the limit"),
        ("MOST_FILES", "limit of 3 files"),
        ("MOST_ROWS", "stop_times.txt has more than the limit of 3 rows"),
    ],
)
def test_each_limit_refuses_a_zip_past_it(town_zip, monkeypatch, limit, message):
    monkeypatch.setattr(archive, limit, 3)
    with pytest.raises(GtfsError, match=message):
        load_timetable(town_zip)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-30], "not a zip file"),
        (lambda content: b"<html>Sign in</html>", "not a zip file"),
        (lambda content: content.replace(b"08:05", b"08:06"), "stop_times.txt cannot be unpacked"),
    ],
)
def test_a_damaged_zip_is_refused(town_zip, damage, message):
    town_zip.write_bytes(damage(town_zip.read_bytes()))
    with pytest.raises(GtfsError, match=message):
        load_timetable(town_zip)


def test_files_beside_the_schedules_folder_are_kept(tmp_path):
    names = [*(f"gtfs/{name}" for name in (*NEEDED_FILES, "read me.txt")), "licence.txt", "read me.txt"]
    assert members(tmp_path, names) == {*NEEDED_FILES, "licence.txt", "read me.txt", "outside/read me.txt"}
