import pytest
from hypothesis import settings as hypothesis_settings

pytest_plugins = ["tests.servers", "tests.harness", "tests.browser", "tests.live", "tests.dispatching"]
pytest.register_assert_rewrite("tests.containers.outage", "tests.containers.project", "tests.faults.service")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "database: uses the database, so `make test-postgres` runs it too")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            item.add_marker("database")
        if {"stack", "new_stack"} & set(item.fixturenames):
            item.add_marker("stack")


@pytest.fixture(autouse=True)
def _own_published_folder(settings, tmp_path):
    settings.PUBLISHED_DIR = tmp_path / "published"
