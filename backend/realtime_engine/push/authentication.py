"""Authenticates a vehicle or a gateway by its secret, in any of the ways that trackers can send one."""

import base64
from typing import Any

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from realtime_engine.fleet.credentials import holder_of
from realtime_engine.fleet.models import Reporter


class SecretInHeader(BaseAuthentication):
    """Reads the Authorization header, and leaves the vehicle or gateway in `request.auth`."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, Reporter] | None:
        if not (secret := self.secret(request).strip()):
            raise AuthenticationFailed("Send the secret of a vehicle or a gateway.")
        if not secret.isascii() or (holder := holder_of(secret)) is None:
            raise AuthenticationFailed("No vehicle or gateway has this secret.")
        return AnonymousUser(), holder

    def authenticate_header(self, request: Request) -> str:
        return 'Basic realm="telemetry"'  # some clients send their password only when challenged

    def secret(self, request: Request) -> str:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return given if scheme.lower() in ("token", "bearer") else ""
        try:
            return base64.b64decode(given).decode("latin-1").partition(":")[2]
        except ValueError:
            return ""


class SecretInAddress(SecretInHeader):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Reporter] | None:
        return super().authenticate(request) if self.secret(request) else None

    def secret(self, request: Request) -> str:
        return request.query_params.get("secret", "")


class _Scheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = SecretInHeader
    name = "trackerSecret"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "A vehicle's or a gateway's secret. It may also follow `Token`, or be the Basic password."
        return {"type": "http", "scheme": "bearer", "description": description}


class _AddressScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = SecretInAddress
    name = "trackerSecretInAddress"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "For apps that cannot set a header."
        return {"type": "apiKey", "in": "query", "name": "secret", "description": description}
