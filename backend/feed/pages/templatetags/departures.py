from datetime import datetime

from django import template
from django.utils.formats import date_format

register = template.Library()


@register.filter
def minutes(seconds: int | None) -> int:
    """Whole minutes of a span, whichever its sign."""
    return abs(seconds or 0) // 60


@register.filter
def minutes_from(moment: datetime, now: datetime) -> int:
    """Rounded down, so that nobody is told that they have longer than they do."""
    return max(int(moment.timestamp() - now.timestamp()) // 60, 0)


@register.filter
def clock(moment: datetime, form: str = "H:i") -> str:
    """Write a time in its own zone, the agency's. Django's `date` would move it to the server's."""
    return date_format(moment, form)
