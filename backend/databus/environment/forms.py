"""Parsers for each kind of setting. Each gives the value, or raises ValueError."""

import email.policy
import ipaddress
import re
import warnings
from collections.abc import Collection
from email.errors import InvalidHeaderDefect, MessageError
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from environ import Env

FALSE = ("false", "off", "n", "no", "0")
SQLITE, POSTGRESQL = Env.DB_SCHEMES["sqlite"], Env.DB_SCHEMES["postgres"]


def number(text: str, least: int, most: int) -> int:
    _require(least <= (value := int(text)) <= most)
    return value


def flag(text: str) -> bool:
    _require(text.lower() in (*Env.BOOLEAN_TRUE_STRINGS, *FALSE))
    return text.lower() not in FALSE


def path(text: str) -> Path:
    try:
        return Path(text).expanduser().resolve()
    except (OSError, RuntimeError) as error:
        raise ValueError from error


def time_zone(text: str) -> str:
    try:
        return ZoneInfo(text).key
    except (KeyError, OSError) as error:
        raise ValueError from error


def domain(text: str) -> str:
    _require(re.fullmatch(r"[A-Za-z0-9.-]+", text))
    return text


def host(text: str) -> str:
    if re.fullmatch(r"[\d.]+", text) or not re.fullmatch(r"([\w-]{1,63}(\.|$))+", text):
        ipaddress.ip_address(text.removeprefix("[").removesuffix("]"))
    return text


def host_pattern(text: str) -> str:
    if text != "*":
        host(text.removeprefix("."))
    return text


def network(text: str) -> str:
    if text != "*":
        ipaddress.ip_network(text)
    return text


def mailbox(text: str) -> str:
    try:
        header = email.policy.default.header_factory("to", text)
    except (AttributeError, IndexError, MessageError) as error:  # the parser's own ways of failing on broken addresses
        raise ValueError from error
    _require(len(header.addresses) == 1 and header.addresses[0].domain)
    _require(not any(isinstance(defect, InvalidHeaderDefect) for defect in header.defects))
    return text


def tile_url(text: str) -> str:
    _require(text.lower().startswith(("http://", "https://", "/")) and "{z}" in text)
    return text


def database_url(text: str) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # they quote the address, password included
        config: dict[str, Any] = Env.db_url_config(text)
    _require("://" in text and config.get("ENGINE") in (SQLITE, POSTGRESQL))
    _require(config["NAME"] not in ("", ":memory:") or config.get("OPTIONS", {}).get("service"))
    if config["ENGINE"] == POSTGRESQL:
        _require(config["PORT"] or not re.search(r":0+(/|$)", text))
        _require(config["USER"] or "@" not in config["NAME"])  # a / in the password has cut the address short
    return config


def redis_url(text: str) -> str:
    url = _url(text, ("redis", "rediss", "unix"))
    _require(re.fullmatch(r"/.+" if url.scheme == "unix" else r"[/\d]*", url.path))
    return text


def broker_url(text: str) -> str:
    for alternative in text.split(";"):
        _url(alternative, ("amqp", "amqps", "pyamqp"))
    return text


def email_url(text: str) -> dict[str, Any]:
    url = _url(text, Env.EMAIL_SCHEMES)
    _require(url.hostname or not url.scheme.startswith("smtp"))
    return dict(Env.email_url_config(text))


def _url(text: str, schemes: Collection[str]) -> SplitResult:
    url = urlsplit(text)
    _require(url.scheme in schemes and "://" in text and url.port != 0)
    _require("@" in url.netloc or "@" not in text or url.scheme == "unix")  # a password has cut the address short
    _require(" " not in (url.hostname or ""))
    return url


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
