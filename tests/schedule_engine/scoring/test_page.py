import csv
import io
from datetime import date, timedelta

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User

from feed.permissions import Role
from feed.schedule.importer import import_gtfs
from realtime_engine.staff.accounts import create_user
from schedule_engine.scoring import export
from schedule_engine.scoring.models import Punctuality, Score
from tests.arrivals import EIGHT, arrive, stored_run
from tests.town import Town

pytestmark = pytest.mark.django_db
PAGE = "/admin/scoring/score/"
CSV = f"{PAGE}arrivals.csv"
WEEK = {"first": "2027-01-04", "last": "2027-01-10"}


@pytest.fixture
def dispatcher(client):
    create_user("dispatcher", Role.DISPATCHER)
    client.force_login(User.objects.get())
    return client


def score(route_id, day, accurate):
    where = {"route_id": route_id, "day": date(2027, 1, 4) + timedelta(day)}
    counts = {"sampled": 10, "asked": 10, "answered": 8, "timetable_answered": 10, "timetable_accurate": 3}
    Score.objects.create(has_run=True, horizon=1, accurate=accurate, **counts, **where)
    Punctuality.objects.create(early=1, on_time=5, late=2, additions=0, **where)


def download(client, **query):
    @async_to_sync
    async def gather(response):
        return [part async for part in response.streaming_content]

    parts = gather(client.get(CSV, WEEK | query))
    return parts, list(csv.DictReader(io.StringIO(b"".join(parts).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("url", [PAGE, CSV])
def test_only_dispatchers_and_admins_get_in(client, url):
    assert client.get(url).status_code == 302
    client.force_login(User.objects.create(username="other staff", is_staff=True))
    assert client.get(url).status_code == 403


def test_a_dispatcher_finds_the_page_and_is_told_why_it_is_empty(dispatcher):
    assert PAGE in dispatcher.get("/admin/").text
    assert "No arrivals have been counted" in dispatcher.get(PAGE).text


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_page_plots_by_horizon_day_and_route_beside_the_timetable(dispatcher, language):
    score("10", 0, 8)
    score("9", 0, 4)
    score("<b>", 2, 3)
    score("9", 7, 0)
    page = dispatcher.get(PAGE, WEEK, headers={"Accept-Language": language}).text
    for title in ("Accuracy, 3 to 6 min: 62.5%", "accuracy, 3 to 6 min: 30.0%", "Completeness, Wed 06 Jan: 80.0%"):
        assert f"{title}</title>" in page
    assert page.count('<polyline class="accuracy"') == 2  # Tuesday has no scores
    assert page.index(">9</a>") < page.index(">10</a>") < page.index(">&lt;b&gt;</a>")
    assert '<i class="late" style="width:25.0%">' in page
    assert "Accuracy, 3 to 6 min: 50.0%" in dispatcher.get(PAGE, WEEK | {"route": "9"}).text


@pytest.mark.parametrize("url", [PAGE, CSV])
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"first": "soon"}, "From: Enter a valid date"),
        ({"last": "2027-01-03"}, "ends before it begins"),
        ({"first": "0001-01-01"}, "1,000 days at most"),
        ({"route": "\0"}, "Route: Null characters"),
    ],
)
def test_a_bad_selection_is_explained(dispatcher, url, query, message):
    response = dispatcher.get(url, WEEK | query)
    assert (response.status_code, message in response.text) == (400, True)


def test_arrivals_download_in_parts_with_the_agencys_clock(dispatcher, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "RUNS_AT_ONCE", 1)
    import_gtfs(Town().trip("out", "A 08:00, B 08:05").zip(tmp_path / "gtfs.zip"))
    arrive(run := stored_run(), "AB", EIGHT + 270.4, late_s=-30)
    arrive(stored_run("loop", "L"), "AB", EIGHT, late_s=None, dwell_s=None)
    arrive(stored_run(start_date="20270103"), "AB", EIGHT)
    parts, (timetabled, headway) = download(dispatcher)
    assert len(parts) == 3
    assert list(timetabled.values()) == [
        *("2027-01-04", str(run.id), "R", "out", "08:00:00", "7", "B", "Stop B", "2"),
        *(f"2027-01-04T{clock}-06:00" for clock in ("08:05:00", "08:04:30", "08:05:00", "08:04:40")),
        *("-30", "-20"),
    ]
    assert (headway["departure"], headway["arrival_delay_s"]) == ("", "")
    assert download(dispatcher, route="L")[1] == [headway]


def test_no_name_becomes_a_formula_or_another_cell(dispatcher):
    formulas, plain = ["=1+1", "+1", "-1", "@A1", " =1", "\t1", "\r=1"], ['Peñas, "Norte"\n=1', "a;=1"]
    for name in formulas + plain:
        arrive(stored_run(name), "AB", EIGHT)
    assert [row["trip_id"] for row in download(dispatcher)[1]] == [f"'{name}" for name in formulas] + plain
