"""A guard that refuses maintenance while Databús is running, and keeps it from starting meanwhile."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import CommandError

from databus.data_folder import DataFolder
from databus.stack import local
from databus.stack.service import StackError
from realtime_engine import presence, redis_client

RUNNING = "Databús is running. Stop it first, and start it again afterwards."


@contextmanager
def required() -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(local.claim(DataFolder(settings.DATA_DIR)))
        except StackError:
            raise CommandError(RUNNING) from None
        with redis_client.if_reachable() as redis:  # under compose, nothing holds that claim
            if any(presence.since(redis, part) for part in (presence.Part.WEB, presence.Part.CONSUMER)):
                raise CommandError(f"{RUNNING} If it has only just stopped, try again in half a minute.")
        yield
