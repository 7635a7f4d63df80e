import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from databus.environment.reader import SERVERS
from databus.stack import local
from databus.stack.throwaway import ThrowawayStack
from tests.checkout import ROOT

READ_BY_OTHERS = {"COMPOSE_FILE"}
SET_BY_COMPOSE = {"COMPOSE_PROJECT_NAME"}
EXAMPLE = dict(re.findall(r"^#([A-Z_]+)=(.*)", (ROOT / ".env.example").read_text(), re.MULTILINE))
BAD = {
    **{name: ["-1", "0", "999999", "1.5", "30d", "365#year", "$UNSET"] for name in EXAMPLE if name.startswith("KEEP_")},
    **{name: ["0", "65536", "http"] for name in ("DATABUS_PORT", "FLOWER_PORT", "MQTT_PORT", "MQTT_TLS_PORT")},
    **{name: ["0", "-3", "many", "9" * 20] for name in ("CELERY_WORKER_CONCURRENCY", "TELEMETRY_BATCH_SIZE")},
    **{name: ["ture", "2"] for name in ("DEBUG", "MQTT_CONSUMER_ENABLED")},
    **{name: ["0.0.0", "a:1883", "mqtt://me:hunter2@a"] for name in ("DATABUS_BIND", "MQTT_TLS_BIND", "MQTT_HOST")},
    **{name: ["https://a.example", "a b"] for name in ("DATABUS_DOMAIN", "FLOWER_DOMAIN", "ALLOWED_HOSTS")},
    **{name: ["nobody", "a@example.org b@example.org", "a@"] for name in ("ADMIN_EMAILS", "DEFAULT_FROM_EMAIL")},
    **{name: ["#hunter2", "$hunter2"] for name in ("SECRET_KEY", "METRICS_TOKEN")},
    "DATABUS_DATA_DIR": ["~no-such-user/data", ".env"],
    "CELERY_TIMEZONE": ["Mars/Olympus", "America", "../UTC", "UTC-6"],
    "FORWARDED_ALLOW_IPS": ["proxy", "10.0.0.1/8"],
    "MAP_TILE_URL": ["tiles.invalid/{z}/{x}/{y}.png", "https://tiles.invalid/?key=hunter2"],
    "DATABASE_URL": [
        *("hunter2", "sqlite://", "sqlite://file.db", "mysql://me:hunter2@a/b", "postgre://me:hunter2@a/b"),
        *("postgres://me:hunter2@a", "postgres://me:hunter2@a:99999/b", "postgres://me:hunter2/x@a/b"),
        *("postgres://me:12/hunter2@a/b", "postgres://me:hunter2@a:0/b"),
    ],
    "REDIS_URL": [
        "a:6379",
        "http://:hunter2@a",
        "redis://:hunter2@a:x/0",
        "redis://:hunter2@a/x",
        "redis://:hunter#2@a",
    ],
    "CELERY_BROKER_URL": ["a", "redis://:hunter2@a", "amqp://me:hunter2@a:99999//", "amqp://me:1/hunter2@a//"],
    "EMAIL_URL": ["mail.invalid", "imap://me:hunter2@a", "smtp://", "smtp://me:hunter2@a:x"],
}


def test_the_example_file_explains_exactly_the_settings_that_are_read():
    sources = [ROOT / "backend/databus/settings.py", *ROOT.glob("docker-compose*.yml")]
    read = re.findall(r'env\.\w+\(\s*"([A-Z_]+)"|\$\{([A-Z_]+)', "".join(map(Path.read_text, sources)))
    explained = re.findall(r"^# .+\n#([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    assert set(explained) == {"".join(groups) for groups in read} - SET_BY_COMPOSE | READ_BY_OTHERS


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Runs the product's settings on a `.env` and an environment, and gives the result."""
    monkeypatch.chdir(tmp_path)

    def load(file=b"", **variables):
        Path(".env").write_bytes(file.encode() if isinstance(file, str) else file)
        os.environ.clear()
        os.environ.update(HOME=str(tmp_path), **variables)
        found = runpy.run_path(str(ROOT / "backend/databus/settings.py"))
        return {name: value for name, value in found.items() if name.isupper()}

    with mock.patch.dict(os.environ):
        yield load


def refusal(load, *file, **variables):
    with pytest.raises(SystemExit) as stop:
        load(*file, **variables)
    assert "\n" not in str(stop.value)
    assert "hunter" not in str(stop.value)
    return str(stop.value)


def test_the_example_file_shows_the_defaults(load):
    assert load("".join(f"{name}={value}\n" for name, value in EXAMPLE.items())) == load()


@pytest.mark.parametrize(
    "file",
    [
        "\ufeffKEEP_POSITIONS_DAYS=365",
        "# History\r\n\r\nKEEP_POSITIONS_DAYS=365\r\n",
        "export KEEP_POSITIONS_DAYS=365",
        "  KEEP_POSITIONS_DAYS = 365  ",
        "KEEP_POSITIONS_DAYS='365'",
        'KEEP_POSITIONS_DAYS = "365" # a year',
        "KEEP_POSITIONS_DAYS=365 # it's a year",
        "KEEP_POSITIONS_DAYS=365\t# a year",
        "KEEP_POSITIONS_DAYS=7\nKEEP_POSITIONS_DAYS=365",
        "YEAR=365\nKEEP_POSITIONS_DAYS=$YEAR",
    ],
)
def test_a_line_is_read_as_people_write_it(load, file):
    assert load(file)["RETENTION_DAYS"]["positions"] == 365


def test_a_list_may_have_spaces_and_a_last_comma(load):
    found = load(
        "ALLOWED_HOSTS=a.example, .b.example ,\nADMIN_EMAILS=a@example.org, Night desk <b@example.org> # on call"
    )
    assert found["ALLOWED_HOSTS"][-2:] == ["a.example", ".b.example"]
    assert found["ADMIN_EMAILS"] == ["a@example.org", "Night desk <b@example.org>"]


@pytest.mark.parametrize("blank", ["", "  ", " # not yet", '""'])
def test_a_blank_in_the_file_means_the_default(load, blank):
    assert load("".join(f"{name}={blank}\n" for name in EXAMPLE)) == load()


@pytest.mark.parametrize("blank", ["", " ", "# not yet"], ids=["empty", "a space", "a comment, as compose passes it"])
def test_a_blank_in_the_environment_means_the_default_and_wins_over_the_file(load, blank):
    defaults = load()
    file = "".join(f"{name}=from the file\n" for name in EXAMPLE)
    assert load(file, **dict.fromkeys(EXAMPLE, blank) | dict.fromkeys(SERVERS, "")) == defaults
    assert all(local.is_ours(name) for name in ("REDIS_URL", "CELERY_BROKER_URL", "MQTT_HOST"))
    assert os.environ["FORWARDED_ALLOW_IPS"] == "127.0.0.1,::1"
    assert load(file, **{name: os.environ[name] for name in EXAMPLE}) == defaults  # as a child process would


@pytest.mark.parametrize("name", SERVERS)
@pytest.mark.parametrize("given", [" ", "# not yet"])
def test_a_server_that_compose_took_for_named_never_passes_for_blank(load, name, given):
    assert refusal(load, **{name: given}).startswith(f"{name} holds only a comment")


def test_a_comment_that_compose_leaves_after_a_tab_is_dropped(load):
    assert load(CELERY_WORKER_CONCURRENCY="4\t# cores")["CELERY_WORKER_CONCURRENCY"] == 4
    assert os.environ["CELERY_WORKER_CONCURRENCY"] == "4"


@pytest.mark.parametrize("quote", ["", "'", '"'])
@pytest.mark.parametrize("secret", ["a#b", "a$b", "a${HOME}b", "a%b", "a=b", "a\\z", "#" + "k3!" * 16])
def test_a_secret_is_taken_as_written(load, secret, quote):
    assert load(f"SECRET_KEY={quote}{secret}{quote}")["SECRET_KEY"] == secret


@pytest.mark.parametrize(("written", "meant"), [("a#b", "a#b"), ("a$b", "a$b"), ("a%zb", "a%zb"), ("a%2Fb", "a/b")])
def test_a_database_password_may_hold_signs(load, written, meant):
    database = load(f"DATABASE_URL=postgres://me:{written}@db.invalid:5433/buses")["DATABASES"]["default"]
    assert [database[key] for key in ("PASSWORD", "HOST", "PORT", "NAME")] == [meant, "db.invalid", 5433, "buses"]


@pytest.mark.parametrize(
    "line",
    [
        "DATABASE_URL=sqlite:///other.sqlite3",
        "DATABASE_URL=postgres:///buses",
        "DATABASE_URL=postgres://me@//run/postgresql/buses",
        "DATABASE_URL=postgresql://me:pw@a.invalid:5432,b.invalid:5432/buses?sslmode=require",
        "REDIS_URL=rediss://[::1]:6380/2?ssl_cert_reqs=none",
        "REDIS_URL=unix:///run/redis.sock",
        "CELERY_BROKER_URL=amqps://me:a%23b@a.invalid/buses;amqps://me:pw@b.invalid/buses",
        "EMAIL_URL=smtp+tls://me@example.org:pw@mail.invalid:587",
        "DEFAULT_FROM_EMAIL=Databús <buses@example.org>",
        "DEFAULT_FROM_EMAIL=Transit Dept. <buses@example.org>",
        "DATABUS_BIND=::",
        "MQTT_HOST=my_broker",
        "ALLOWED_HOSTS=*,[::1],192.0.2.1",
        "FORWARDED_ALLOW_IPS=10.0.0.0/8, ::1",
        "MAP_TILE_URL=https://{s}.tiles.invalid/{z}/{x}/{y}.png?key=a",
        "DEBUG=Yes",
        "KEEP_RUNS_DAYS=99999",
    ],
)
def test_a_less_common_value_is_taken(load, line):
    assert load(line) != load()


@pytest.mark.parametrize(
    "line",
    ["KEEP_RUNS_DAYS 7", "KEEP_RUNS_DAYS:7", "=7", "SECRET_KEY='hunter2", 'SECRET_KEY="hunter"2', "\ufeffDEBUG=1"],
)
def test_a_line_that_cannot_be_read_is_named_by_its_number(load, tmp_path, line):
    assert refusal(load, f"# Mine\n\n{line}\nMAP_TILE_ATTRIBUTION=the mappers'\n").startswith(
        f"{tmp_path}/.env, line 3,"
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_refused(load, tmp_path, encoding):
    assert refusal(load, "# Databús\nDEBUG=0".encode(encoding)).startswith(f"{tmp_path}/.env is not UTF-8")


def test_a_name_in_small_letters_is_not_passed_over(load):
    assert "Write it in capitals" in refusal(load, "keep_runs_days=7")


@pytest.mark.parametrize(("name", "value"), [(name, value) for name, values in BAD.items() for value in values])
def test_a_bad_value_is_refused_by_name_with_what_is_allowed(load, name, value):
    message = refusal(load, f"{name}={value}")
    assert message.startswith(f"{name} ")
    assert ". Give " in message


def test_every_setting_but_free_text_has_a_bad_value_above():
    checked_elsewhere = {"MQTT_TLS_CERT", "MQTT_TLS_KEY"}
    assert EXAMPLE.keys() - BAD.keys() - READ_BY_OTHERS == {"MAP_TILE_ATTRIBUTION", *checked_elsewhere}


@pytest.mark.parametrize(
    "command",
    [
        "databus add_vehicle bus",
        "celery -A databus worker -Q realtime_engine",
        "uvicorn databus.asgi:application",
    ],
)
def test_every_program_stops_with_one_line(tmp_path, command):
    (tmp_path / ".env").write_text("KEEP_RUNS_DAYS = -1\n")
    words, env = [sys.executable, "-m", *command.split()], ThrowawayStack(tmp_path).env
    done = subprocess.run(words, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode
    assert done.stdout + done.stderr == "KEEP_RUNS_DAYS is -1. Give a whole number of days from 1 to 365000.\n"
