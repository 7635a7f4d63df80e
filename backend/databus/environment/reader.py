"""Reads each setting, and stops the process at one that is not allowed."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import environ

from databus.environment import env_file, forms

T = TypeVar("T")

MOST_DAYS = 365_000  # dates go no further back than the year 1
SHORTEST_SECRET_AFTER_HASH = 32
SERVERS = ("DATABASE_URL", "REDIS_URL", "CELERY_BROKER_URL", "MQTT_HOST")
ESCAPING = "In a password, write / as %2F, ? as %3F and # as %23"


class Environment:
    """The settings in the environment and `.env`. A blank one means its default.

    Each is written back to `os.environ` as it was understood, for the programs that look there. A blank stays there
    as a blank, so that `.env` does not fill it in for a child process.
    """

    def __init__(self, file: Path) -> None:
        self._env = environ.Env()
        for name in SERVERS:
            # Compose takes it for a server's address, and so leaves out the bundled one, which has the data.
            if re.fullmatch(r"\s+|\s*#.*", os.environ.get(name, "")):
                _refuse(name, "holds only a comment or a space", "Put nothing after the =, or remove the line")
        self._in_file = env_file.read(file)
        for name, value in self._in_file.items():
            try:
                os.environ.setdefault(name, value)
            except UnicodeEncodeError:
                _refuse(name, "holds a character that this locale lacks", "Set LC_ALL to a UTF-8 one, such as C.UTF-8")

    def text(self, name: str, default: str = "") -> str:
        return self._given(name) or default

    def secret(self, name: str) -> str:
        """Read a secret. A long one may start with #; a short one that does is a comment left by compose."""
        if re.fullmatch(r"#\S+", given := os.environ.get(name, "")):
            if len(given) < SHORTEST_SECRET_AFTER_HASH:
                _refuse(name, "looks like a comment", "Give a secret that does not start with #, or nothing")
            return given
        return self._given(name)

    def number(self, name: str, default: int, most: int, what: str = "a whole number") -> int:
        return self._read(name, str(default), lambda text: forms.number(text, 1, most), f"{what} from 1 to {most}")

    def port(self, name: str, default: int) -> int:
        return self.number(name, default, 65_535, "a port")

    def days(self, name: str, default: int) -> int:
        return self.number(name, default, MOST_DAYS, "a whole number of days")

    def flag(self, name: str, default: bool) -> bool:
        return self._read(name, str(default), forms.flag, "true or false")

    def path(self, name: str, default: str) -> Path:
        return self._read(name, default, forms.path, "a path, such as /var/lib/databus")

    def time_zone(self, name: str, default: str) -> str:
        return self._read(name, default, forms.time_zone, "the name of a time zone, such as America/Costa_Rica")

    def host(self, name: str, default: str) -> str:
        return self._read(name, default, forms.host, "a host name or an IP address, with no scheme or port")

    def domain(self, name: str) -> str:
        return self._given(name) and self._read(name, "", forms.domain, "the bare name, such as databus.example.org")

    def hosts(self, name: str) -> list[str]:
        return self._list(name, "", forms.host_pattern, "host names with no scheme or port")

    def networks(self, name: str, default: str) -> list[str]:
        return self._list(name, default, forms.network, "IP addresses or networks, such as 10.0.0.0/8")

    def mailbox(self, name: str, default: str) -> str:
        return self._read(name, default, forms.mailbox, "one email address")

    def mailboxes(self, name: str) -> list[str]:
        return self._list(name, "", forms.mailbox, "email addresses")

    def tile_url(self, name: str) -> str:
        allowed = "an address such as https://tiles.example.org/{z}/{x}/{y}.png"
        return self._given(name) and self._read(name, "", forms.tile_url, allowed)

    def database(self, name: str, default: Path, secret: Callable[[], str]) -> dict[str, Any]:
        """Read a database URL, or else use the SQLite file at `default`, for which no password is generated."""
        if not self._given(name):
            return {"ENGINE": forms.SQLITE, "NAME": default}
        return self._url(name, "", secret(), forms.database_url, "postgres://user:password@host:5432/databus")

    def redis_url(self, name: str, default: str, secret: str) -> str:
        return self._url(name, default, secret, forms.redis_url, "redis://:password@host:6379/0")

    def broker_url(self, name: str, default: str, secret: str) -> str:
        return self._url(name, default, secret, forms.broker_url, "amqp://user:password@host:5672//")

    def email(self, name: str, default: str) -> dict[str, Any]:
        return self._url(name, default, "{secret}", forms.email_url, "smtp+tls://user:password@host:587")

    def _url(self, name: str, default: str, secret: str, form: Callable[[str], T], example: str) -> T:
        """Read a URL in which `{secret}` stands for the password that was generated for that server."""
        try:
            return form(self.text(name, default).replace("{secret}", secret))
        except ValueError:
            _refuse(name, "is not a usable address", f"Give one such as {example}. {ESCAPING}")

    def _list(self, name: str, default: str, form: Callable[[str], str], allowed: str) -> list[str]:
        def each(text: str) -> list[str]:
            return [form(item.strip()) for item in self._env.parse_value(text, list) if item.strip()]

        items = self._read(name, default, each, f"{allowed}, with commas between")
        if items:
            os.environ[name] = ",".join(items)
        return items

    def _read(self, name: str, default: str, form: Callable[[str], T], allowed: str) -> T:
        text = self.text(name, default).strip()
        try:
            return form(text)
        except ValueError:
            # Anything with a colon or an @ could be an address with a password in it.
            _refuse(
                name, f"is {text}" if re.fullmatch(r"[\w .,+~/-]{1,80}", text) else "is not valid", f"Give {allowed}"
            )

    def _given(self, name: str) -> str:
        for written in self._in_file:
            if written != name == written.upper():
                _refuse(name, f"is written as {written} in .env", "Write it in capitals")
        if name not in os.environ:
            return ""
        try:
            value: str = self._env.str(name)  # which follows $OTHER to that variable
        except (environ.ImproperlyConfigured, RecursionError):
            _refuse(name, "starts with $, and names no variable that is set", "Give a value that does not start with $")
        # Compose leaves a comment in the value when it follows a blank or a tab.
        value = re.sub(r"(^\s*|\t)#.*", "", value)
        os.environ[name] = value = value.strip()
        return value


def _refuse(name: str, problem: str, remedy: str) -> NoReturn:
    raise SystemExit(f"{name} {problem}. {remedy}.") from None
