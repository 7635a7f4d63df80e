import gzip
import logging
import time
from email.utils import formatdate

import pytest

from databus.data_folder import free_port
from realtime_engine.sources import answers
from realtime_engine.sources.client import MAX_ANSWER_MB, MAX_RECORDS, MAX_RETRY_AFTER_S, TOO_SLOW

BUS = {"id": "7", "latitude": 9.93, "longitude": -84.08}
KEY = "k3y-that-is-secret"


@pytest.mark.parametrize(
    ("login", "header", "value"),
    [
        ({"login": "bearer"}, "Authorization", "Bearer sesame"),
        ({"login": "basic", "login_name": "año"}, "Authorization", "Basic YcOxbzpzZXNhbWU="),
        ({"login": "header", "login_name": "X-Key"}, "X-Key", "sesame"),
        ({"login": "none"}, "Authorization", None),
    ],
)
def test_the_secret_is_sent_as_the_login_says(vendor, ask, login, header, value):
    assert "7" in ask(vendor.source([BUS], secret="sesame", **login))
    assert vendor.requests[0].headers[header] == value


def test_a_redirect_takes_the_secret_along_only_on_the_same_server(vendor, other_vendor, ask):
    source = vendor.source(None, login="header", login_name="X-Key", secret=KEY)
    vendor.serve(b"", status=302, Location="/moved")
    vendor.serve(b"", "/moved", status=302, Location=other_vendor.serve([BUS]))
    assert "7" in ask(source)
    assert [each.headers["X-Key"] for each in vendor.requests + other_vendor.requests] == [KEY, KEY, None]


def test_a_redirect_that_would_hand_the_key_to_another_server_is_not_followed(vendor, other_vendor, ask):
    source = vendor.source(None, url=f"{vendor.url}/?key={KEY}")
    vendor.serve(b"", status=302, Location=f"{other_vendor.url}/?key={KEY}")
    assert "another server" in str(ask(source))
    assert not other_vendor.requests


@pytest.mark.parametrize(
    ("answer", "options", "cause"),
    [
        (b"", {"status": 401}, "401 Unauthorized. Check its login."),
        (b"", {"status": 500}, "500 Internal Server Error"),
        (b"", {"status": 302, "Location": "/"}, "redirected more than"),
        (b"", {"status": 302, "Location": "gopher://127.0.0.1/"}, "not a valid http or https address"),
        (b"<html>Log in</html>", {}, "a web page"),
        (b"[" * 100_000, {}, "not JSON"),
        (b"[]", {"Content_Length": "50"}, "broke off"),
        (b"[]", {"Content_Encoding": "gzip"}, "garbled"),
        (gzip.compress(b" " * (MAX_ANSWER_MB * 2**20 + 1)), {"Content_Encoding": "gzip"}, "larger than 10 MB"),
        ([0] * (MAX_RECORDS + 1), {}, "more than 20,000 records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_its_cause_and_never_the_key(vendor, ask, answer, options, cause):
    source = vendor.source(None, url=f"{vendor.url}/?key={KEY}")
    vendor.serve(answer, **options)
    message = str(ask(source))
    assert cause in message
    assert KEY not in message


def test_a_server_that_is_down_is_reported_without_its_address(vendor, ask):
    source = vendor.source(None, url=f"http://127.0.0.1:{free_port()}/?key={KEY}")
    assert str(ask(source)) == "The source could not be reached."


def test_a_key_reaches_neither_the_log_nor_a_message_that_quotes_the_answer(vendor, ask, caplog):
    def answer(request):
        request.wfile.write(f'HTTP/1.0 200 OK\r\nA: b\r\nnot a header\r\n\r\n{{"bad key {KEY}": 1}}'.encode())

    caplog.set_level(logging.DEBUG)
    assert "bad key …" in str(ask(vendor.source(answer, url=f"{vendor.url}/?key={KEY}")))
    assert KEY not in caplog.text


@pytest.mark.parametrize("start", [b"", b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n[]"])
def test_a_source_that_hangs_or_drips_is_cut_off(vendor, ask, monkeypatch, start):
    def drip(request):
        request.wfile.write(start)
        while not vendor.released.wait(0.02):
            request.wfile.write(b" " if start else b"")

    monkeypatch.setattr(answers, "DEADLINE_S", 0.3)
    monkeypatch.setattr(answers, "GRACE_S", 3600)
    assert str(ask(vendor.source(drip))) == TOO_SLOW


def test_a_source_is_heard_while_an_earlier_one_still_hangs(vendor):
    hanging, working = vendor.source(vendor.hang, "/hangs"), vendor.source([BUS])
    source, answer = next(answers.ask([hanging, working]))
    assert (source.name, list(answer)) == (working.name, ["7"])


@pytest.mark.parametrize(
    ("given", "wait_s"),
    [("90", 90), ("-5", 0), ("soon", 0), ("1e30", MAX_RETRY_AFTER_S), ("Mon, 01 Jan 99999 00:00:00 GMT", 0)],
)
def test_retry_after_is_read_as_seconds(vendor, ask, given, wait_s):
    source = vendor.source(None)
    vendor.serve(b"", status=429, Retry_After=given)
    assert ask(source).retry_after_s == wait_s


def test_retry_after_is_read_as_a_date(vendor, ask):
    source = vendor.source(None)
    vendor.serve(b"", status=503, Retry_After=formatdate(time.time() + 3600, usegmt=True))
    assert 3500 < ask(source).retry_after_s <= 3600
