"""Replaces the secrets that Databús generated for itself. Each service reads them as it starts."""

import os
from collections.abc import Collection

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from psycopg import sql

from databus.data_folder import DataFolder, new_secret
from databus.maintenance import downtime
from databus.stack.applications import FLOWER
from databus.stack.servers import mosquitto, postgresql, rabbitmq, redis

# Each secret, and the setting that can take its place.
SETTINGS = {
    "django": "SECRET_KEY",
    "metrics": "METRICS_TOKEN",
    FLOWER: None,
    mosquitto.NAME: None,
    rabbitmq.NAME: "CELERY_BROKER_URL",
    redis.NAME: "REDIS_URL",
    postgresql.NAME: "DATABASE_URL",
}


def in_use() -> list[str]:
    return [name for name in SETTINGS if not _why_unused(name)]


def rotate(names: Collection[str]) -> None:
    for name in names:
        if name not in SETTINGS:
            raise CommandError(f"There is no secret {name!r}. Choose from {', '.join(SETTINGS)}.")
        if why := _why_unused(name):
            raise CommandError(f"The generated secret {name} is not in use, since {why}.")
    folder = DataFolder(settings.DATA_DIR)
    with downtime.required():
        for name in names:
            # The draft outlasts a failure, since it may by then hold the only copy of PostgreSQL's password.
            draft = folder.root / "secrets" / f".{name}.next"
            draft.touch(mode=0o600)
            draft.write_text(secret := new_secret())
            if name == postgresql.NAME:
                _change_database_password(secret)
            draft.replace(draft.with_name(name))
        if mosquitto.NAME in names:
            # The consumer's session is named after this secret, and the old one would collect every fix for a week.
            (folder.home(mosquitto.NAME) / "mosquitto.db").unlink(missing_ok=True)


def _why_unused(name: str) -> str:
    setting = SETTINGS[name]
    if setting and (given := os.environ.get(setting)) and "{secret}" not in given:
        return f"{setting} takes its place. Change that instead"
    return "SQLite has no password" if name == postgresql.NAME and connection.vendor == "sqlite" else ""


def _change_database_password(secret: str) -> None:
    with connection.cursor() as cursor:
        # Hashed here, since the server may log the statement.
        hashed = connection.connection.pgconn.encrypt_password(
            secret.encode(), connection.settings_dict["USER"].encode()
        )
        cursor.execute(sql.SQL("ALTER ROLE CURRENT_USER PASSWORD {}").format(hashed.decode()).as_string())
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
