from contextlib import ExitStack, contextmanager

import pytest

from databus.data_folder import DataFolder
from databus.stack.servers import postgresql
from tests.harness import made_stack
from tests.upgrade.installation import Installation
from tests.upgrade.releases import RELEASES, ReleasedStack, install
from tests.upgrade.service_day import ServiceDay
from tests.upgrade.successor import Successor
from tests.upgrade.vendor import vendor


@contextmanager
def empty_database(kind, tmp_path_factory):
    """Gives its DATABASE_URL. The server's files are outside the data folder, which only the release may fill."""
    if kind == "sqlite":
        yield ""
    else:
        with postgresql.throwaway(DataFolder(tmp_path_factory.mktemp("postgresql"))) as url:
            yield url


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    return install(RELEASES[request.param], tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="session")
def bytecode_cache(tmp_path_factory):
    """Settings under which the many processes compile each module once, even where writing bytecode is turned off."""
    return {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path_factory.mktemp("bytecode"))}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request):
    return request.param


@pytest.fixture(scope="module")
def old(release, database, bytecode_cache, tmp_path_factory):
    """What the release left. The database and the vendor's server stay up, as they would through an upgrade."""
    day = ServiceDay()
    with ExitStack() as servers:
        url = servers.enter_context(empty_database(database, tmp_path_factory))
        source_form = servers.enter_context(vendor(day.journey("polled")))
        env = bytecode_cache | {"DATABASE_URL": url, "CELERY_TIMEZONE": day.zone}
        yield Installation(ReleasedStack(release, tmp_path_factory.mktemp("upgraded"), env), day, source_form)


@pytest.fixture(scope="class")
def upgraded(request, old, bytecode_cache):
    """`databus up` on the release's data folder, with no step before it."""
    env = bytecode_cache | {name: old.stack.env[name] for name in ("DATABASE_URL", "CELERY_TIMEZONE")}
    with made_stack(request.config, old.stack.scratch, env=env) as stack, stack.running():
        yield Successor(stack, old, reported_until=old.sent_until)


@pytest.fixture(scope="class")
def restored(request, old, database, bytecode_cache, tmp_path_factory):
    """The release's backup in a new data folder and database. A backup has no waiting fixes, so they are sent again."""
    with empty_database(database, tmp_path_factory) as url:
        env = bytecode_cache | {"DATABASE_URL": url, "CELERY_TIMEZONE": old.day.zone}
        with made_stack(request.config, tmp_path_factory.mktemp("restored"), env=env) as stack:
            stack.command("restore", old.backup)
            with stack.running():
                yield Successor(stack, old, reported_until=old.stored_until)
