from feed.alerts.models import LANGUAGE_CODE
from feed.schedule.models import Agency, Version


def agency_language() -> str:
    """The schedule's `agency_lang`, where it is a language code."""
    agency = Agency.objects.filter(version__state=Version.State.ACTIVE).order_by("id").first()
    language: str = agency.imported.get("agency_lang", "") if agency else ""
    return language if LANGUAGE_CODE.match(language) else ""
