"""What the top of every admin page warns of."""

from django import template

from feed.alerts import checks
from feed.alerts.models import Alert
from feed.changes.in_force import changes_left_behind
from feed.schedule import active

register = template.Library()
register.simple_tag(changes_left_behind)


@register.simple_tag
def schedule_notice() -> str:
    return active.expiry_warning() if active.exists() else "No schedule is active, so no vehicle can be tracked."


@register.simple_tag
def alert_problems() -> list[tuple[Alert, list[str]]]:
    return checks.with_problems(timetable) if (timetable := active.timetable()) else []
