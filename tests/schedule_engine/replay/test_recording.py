import gzip

import pytest

from feed.gtfs.errors import GtfsError
from realtime_engine.tracking.fix import Fix
from schedule_engine.replay import position_log
from schedule_engine.replay.position_log import read_recording
from tests.drive import high_street
from tests.town import Town, at

HEADER = "vehicle_id,timestamp,latitude,longitude,speed,bearing,trip_id"
CLEAN = f"{HEADER}\n007,1799071200,9.93,-84.08,4.5,90,12\n007,1799071230,9.93,-84.07,,,\n"
FIXES = [Fix("007", at("08:00"), 9.93, -84.08, 90, 4.5, trip_id="12"), Fix("007", at("08:00:30"), 9.93, -84.07)]
TIMETABLE = high_street().trip("12", "A 09:00, B 09:02").timetable()


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_recording(tmp_path / name, TIMETABLE, **options)

    return read


SAVED = {
    "clean": CLEAN,
    "by Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "with semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "with tabs": CLEAN.replace(",", "\t"),
    "under a title": "Positions, week 1\n\n" + CLEAN + ",,,,,,\n",
    "with a header in words": CLEAN.replace(HEADER, HEADER.replace("_", " ").title()),
    "with another column": "".join(f"x,{line}\n" for line in CLEAN.splitlines()),
    "newest first": "\n".join([HEADER, *CLEAN.splitlines()[:0:-1]]),
    "by pandas": CLEAN.replace(",12", ",12.0"),
    "by R": CLEAN.replace(",,,", ",NA,NA,NA"),
    "in milliseconds": CLEAN.replace("1799071200", "1799071200000"),
    "with grouped digits": CLEAN.replace("1799071200", '"1,799,071,200"'),
    "in the agency's time": CLEAN.replace("1799071200", "2027-01-04 08:00:00"),
    "in UTC": CLEAN.replace("1799071200", "2027-01-04T14:00:00Z"),
    "gzipped": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_a_log_reads_the_same_however_it_was_saved_or_named(read, how, name):
    assert read(SAVED[how], name) == (FIXES, {}, {})


def test_unusable_rows_are_counted_by_reason(read):
    rows = [",1799071200,9,-84", "a,soon,9,-84", "a,04/01/2027 08:00,9,-84", "a,1.79907E+09,9,-84", "a,0,9,-84"]
    rows += ["a,1799071200,nan,-84", "a,1799071200,-84,190", "a,1799071200,0,0", "a,1799071200,9,93,-84,08,1,2,T"]

    fixes, unusable, first_lines = read(CLEAN + "\n".join(rows))

    assert fixes == FIXES
    assert [(reason.split(",")[0], count, first_lines[reason]) for reason, count in unusable.items()] == [
        ("vehicle_id is blank", 1, 4),
        ("timestamp is not a time of this century", 4, 5),
        ("latitude or longitude is not a number of degrees", 2, 9),
        ("the position is 0", 1, 11),
        ("the row has more values than the header", 1, 12),
    ]


def test_a_local_time_that_came_twice_is_not_guessed_at(tmp_path):
    berlin = Town(zone="Europe/Berlin").trip("T", "A 08:00, B 08:02").timetable()
    (tmp_path / "log.csv").write_text(f"{HEADER}\na,2021-10-31 02:30,9,-84\na,2021-10-31 02:30+01:00,9,-84")

    fixes, unusable, _ = read_recording(tmp_path / "log.csv", berlin)

    assert [fix.timestamp for fix in fixes] == [1635643800]
    assert ["when clocks change" in reason for reason in unusable] == [True]


def test_a_bad_optional_value_costs_only_that_value(read):
    (fix,) = read(f"{HEADER}\n007,1799071200,9.93,-84.08,-1,north,12").fixes

    assert fix == Fix("007", at("08:00"), 9.93, -84.08, trip_id="12")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named vehicle_id"),
        (HEADER, "no rows below its header"),
        (CLEAN.replace("latitude", "y"), "no column named latitude"),
        (f"{HEADER}\na,01/04/2027 08:00,9,-84", "line 2: timestamp is not a time"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cannot be read"),
    ],
    ids=["empty", "only a header", "a missing column", "ambiguous dates", "UTF-16", "cut short"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(read, content, message):
    with pytest.raises(GtfsError, match=message):
        read(content)


def test_a_log_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(position_log, "MOST_ROWS", 1)

    with pytest.raises(GtfsError, match="Replay fewer days"):
        read(CLEAN)
