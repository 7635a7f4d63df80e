"""What must be in place before the services start."""

from django.contrib.auth.models import User
from django.db.models import Q

from databus.auto_migrate import ensure_migrated
from feed.permissions import Role
from realtime_engine.fleet import broker_access
from realtime_engine.staff.accounts import create_user

ADMIN = "admin"


def prepare() -> str:
    """Migrate, write Mosquitto's passwords and make the first admin. Give a notice of its password, if new."""
    ensure_migrated()
    broker_access.write()
    # Someone who has logged in as another admin may have deleted this one, and it must then stay deleted.
    if User.objects.filter(Q(username=ADMIN) | Q(is_superuser=True, last_login__isnull=False)).exists():
        return ""
    password = create_user(ADMIN, Role.ADMIN).password
    return f"Log in as {ADMIN}, and keep this, as it is shown only once.\nAdmin password: {password}\n"
