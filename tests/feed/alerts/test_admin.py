from feed.alerts.models import Alert
from feed.publishing import rebuilds
from tests.dispatching import alerts
from tests.town import at

ALERTS = "/admin/alerts/alert/"


def write(desk, entities, periods=(), **fields):
    form = {
        "header": "Works",
        "cause": "CONSTRUCTION",
        "effect": "NO_SERVICE",
        "severity": "INFO",
        "state": "published",
    }
    for prefix, rows in {"entities": entities, "periods": periods, "translations": ()}.items():
        form |= {f"{prefix}-TOTAL_FORMS": len(rows), f"{prefix}-INITIAL_FORMS": 0}
        form |= {f"{prefix}-{n}-{name}": value for n, row in enumerate(rows) for name, value in row.items()}
    return desk.post(f"{ALERTS}add/", form | fields)


def test_periods_are_written_and_read_in_the_agencys_time_zone(desk):
    write(desk, [{"stop_id": "B"}], [{"start": "2090-01-04T08:00"}])
    assert alerts()[0].active_period[0].start == at("08:00", "20900104")
    page = desk.get(f"{ALERTS}{Alert.objects.get(made_by='dispatcher').pk}/change/").text
    assert 'value="2090-01-04T08:00"' in page
    assert "Stop B (B)" in page
    assert "4 Jan 08:00" in desk.get(ALERTS).text


def test_the_form_warns_before_an_alert_closes_a_whole_route(desk):
    rows = [{"route_id": "R"}, {"stop_id": "B"}]
    assert '<input type="checkbox" name="close_outright" value="route R">' in write(desk, rows).text
    assert alerts() == []
    assert write(desk, rows, close_outright="route R").status_code == 302
    assert write(desk, [{"route_id": "R", "stop_id": "B"}]).status_code == 302
    assert write(desk, rows, effect="DETOUR").status_code == 302


def test_the_form_refuses_what_riders_would_never_see(desk):
    assert "Say what the alert is about" in write(desk, [{}]).text
    assert "has no stop Z" in write(desk, [{"stop_id": "Z"}]).text
    assert "Every period has ended" in write(desk, [{"stop_id": "B"}], [{"end": "2020-01-01T08:00"}]).text
    assert "The year must be" in write(desk, [{"stop_id": "B"}], [{"end": "9999-12-31T23:59"}]).text
    assert not Alert.objects.exists()


def test_stops_are_picked_by_name_whatever_the_accents(agency, desk):
    agency.town.tables["stops.txt"][1]["stop_name"] = "Educación"
    agency.import_schedule()
    found = desk.get(f"{ALERTS}search/stop_id/", {"term": "EDUCACION"}).json()
    assert found == {"results": [{"id": "B", "text": "Educación (B)"}]}


def test_the_button_says_so_when_no_worker_builds_the_feed(desk, monkeypatch):
    monkeypatch.setattr(rebuilds, "EXPIRES_S", 0.2)
    assert "worker is down" in desk.post(f"{ALERTS}build/", follow=True).text
