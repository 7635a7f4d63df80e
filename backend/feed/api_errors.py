"""Puts a refusal into words, and gives every API error one shape."""

from typing import Any

from django.utils.translation import gettext
from rest_framework.response import Response
from rest_framework.views import exception_handler

from feed.plan.errors import RefusedError


def in_words(refusal: RefusedError) -> dict[str, str]:
    """The message for each field at fault, in the active language."""
    return {field: gettext(message) % refusal.facts for field, message in refusal.messages.items()}


def in_a_sentence(refusal: RefusedError) -> str:
    return " ".join(in_words(refusal).values())


def respond(error: Exception, context: dict[str, Any]) -> Response | None:
    response = Response(in_words(error), 422) if isinstance(error, RefusedError) else exception_handler(error, context)
    if response is not None:
        fields = response.data if isinstance(response.data, dict) else {"detail": response.data}
        response.data = {"status": "error", "errors": {str(name): _sentence(text) for name, text in fields.items()}}
    return response


def _sentence(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_sentence(inner)}" for name, inner in detail.items())
    if isinstance(detail, list):
        return " ".join(_sentence(inner) for inner in detail if inner)
    return str(detail)
