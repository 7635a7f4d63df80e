"""Applies pending migrations, so that no user has to know about `migrate`."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def ensure_migrated() -> None:
    with FileLock(settings.DATA_DIR / "run" / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False)
        except OperationalError as error:
            sys.exit(f"The database cannot be opened. Check DATABASE_URL and DATABUS_DATA_DIR.\n{error}")
