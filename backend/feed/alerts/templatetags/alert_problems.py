from django import template

from feed.alerts import checks
from feed.alerts.models import Alert
from feed.schedule import active

register = template.Library()


@register.simple_tag
def alert_problems() -> list[tuple[Alert, list[str]]]:
    """The published alerts that name something the active schedule lacks."""
    timetable = active.timetable() if Alert.objects.published().exists() else None
    return checks.with_problems(timetable) if timetable else []
