from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone

from feed.permissions import Role
from realtime_engine.staff.accounts import create_user
from realtime_engine.staff.login_limit import FAILURE_COUNTS_FOR, FAILURES_PER_ADDRESS, FAILURES_PER_NAME
from realtime_engine.staff.models import LoginAttempt

DOORS = ["/admin/login/", "/login/", "/api/login/"]
HERE, THERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def password(db):
    return create_user("boss", Role.ADMIN).password


def log_in(password, name="boss", address=HERE, door="/api/login/", **headers):
    return Client(REMOTE_ADDR=address, headers=headers).post(door, {"username": name, "password": password})


def fail(times=FAILURES_PER_NAME, **options):
    assert 429 not in {log_in("wrong", **options).status_code for _ in range(times)}


@pytest.mark.parametrize("door", DOORS)
def test_failures_at_one_door_close_them_all_even_to_the_right_password(password, door):
    fail(door=door)
    for reply in (log_in(password, door=each) for each in DOORS):
        assert reply.status_code == 429
        assert "Too many failed logins. Try again in 10 min." in reply.text
        assert 0 < int(reply["Retry-After"]) <= FAILURE_COUNTS_FOR.total_seconds()
        assert "sessionid" not in reply.cookies


def test_the_refusal_is_in_the_users_language(password):
    fail()
    assert "Demasiados intentos" in log_in(password, door="/login/", accept_language="es").text


def test_failures_lock_out_neither_that_person_elsewhere_nor_others_there(password):
    colleague = create_user("driver", Role.OPERATOR).password
    fail()
    assert (log_in(password, address=THERE).status_code, log_in(colleague, "driver").status_code) == (200, 200)


def test_an_address_that_tries_many_names_is_refused_but_for_those_known_there(password):
    newcomer = create_user("driver", Role.OPERATOR).password
    log_in(password)
    for number in range(FAILURES_PER_ADDRESS):
        fail(1, name=f"guess-{number}")
    assert (log_in(password).status_code, log_in(newcomer, "driver").status_code) == (200, 429)
    assert log_in(newcomer, "driver", THERE).status_code == 200


def test_the_limit_lifts_in_time_however_often_it_refused(password, time_machine):
    time_machine.move_to(timezone.now())
    fail()
    time_machine.shift(FAILURE_COUNTS_FOR / 2)
    assert {log_in("wrong").status_code for _ in range(FAILURES_PER_NAME)} == {429}
    time_machine.shift(FAILURE_COUNTS_FOR / 2)
    assert log_in(password, address=THERE).status_code == 200
    assert not LoginAttempt.objects.filter(succeeded=False).exists()
    assert log_in(password).status_code == 200


def test_logging_in_forgives_earlier_slips(password):
    for _ in range(2):
        fail(FAILURES_PER_NAME - 1)
        assert log_in(password).status_code == 200


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("2001:db8::1", "2001:db8::2", 429),
        ("2001:db8::1", "2001:db8:0:1::1", 200),
        (f"::ffff:{HERE}", HERE, 429),
        (f"::ffff:{HERE}", f"::ffff:{THERE}", 200),
    ],
)
def test_an_ipv6_subscriber_counts_as_one_address(password, first, second, status):
    fail(address=first)
    assert log_in(password, address=second).status_code == status


def test_guesses_that_arrive_together_are_counted(transactional_db):
    def guess(_):
        try:
            return log_in("wrong").status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(guess, range(24)))
    assert set(statuses) == {400, 429}
    assert statuses.count(400) <= FAILURES_PER_NAME
