import pytest

from databus.operations.alarms import Alarms
from databus.operations.figures import StatusFigures
from databus.operations.task_records import TaskOutcome

WELL = StatusFigures({"feeds": None, "seed_data": "No schedule is active."}, {})
STALE = StatusFigures({"feeds": "trip_updates is 300 s old."}, {})
FAILING = {"a.task": TaskOutcome(0, 1, "ValueError: no", 3)}


@pytest.fixture
def watch(admin_user, settings, tmp_path, mailoutbox):
    """Gives the subjects of what is sent over a series of reviews, a minute apart, by a newly started server."""
    settings.ADMIN_EMAILS = ["office@example.org"]

    def watch(*series):
        alarms = Alarms(tmp_path / "alarms.json")
        mailoutbox.clear()
        for minute, figures in enumerate(series):
            alarms.review(figures, minute * 60)
        return [mail.subject.removeprefix("[Databús] ") for mail in mailoutbox]

    return watch


def test_one_email_tells_of_an_outage_and_one_of_its_end_even_across_a_restart(watch, mailoutbox):
    assert watch(STALE, STALE, STALE, STALE) == ["A feed is stale or a service is down"]
    assert mailoutbox[0].to == ["admin@example.com", "office@example.org"]
    assert "trip_updates is 300 s old" in mailoutbox[0].body
    assert watch(STALE, STALE, WELL, STALE) == []
    assert watch(WELL, WELL, WELL) == ["Cleared. A feed is stale or a service is down"]


def test_a_blip_sends_nothing(watch):
    assert watch(WELL, STALE, WELL, STALE, WELL) == []


def test_a_task_that_keeps_failing_is_told_once_and_not_cleared_by_an_outage(watch):
    failing = StatusFigures({}, {}, tasks=FAILING)
    assert watch(failing, STALE, failing) == ["A task keeps failing: a.task"]
    assert watch(WELL) == ["Cleared. A task keeps failing: a.task"]


def test_the_schedules_end_is_told_once_though_its_wording_changes_daily(watch):
    days = [StatusFigures({}, {}, expiry_warning=f"It ends in {left} days.") for left in (30, 29)]
    assert watch(*days, WELL) == ["The schedule is running out", "Cleared. The schedule is running out"]


def test_an_email_that_could_not_be_sent_is_sent_later(watch, settings, tmp_path):
    backend, settings.EMAIL_BACKEND = settings.EMAIL_BACKEND, "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = None
    with pytest.raises(TypeError):
        watch(STALE, STALE)
    settings.EMAIL_BACKEND = backend
    assert len(watch(STALE, STALE)) == 1
