from django.conf import settings
from django.http import HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema, inline_serializer
from prometheus_client import CONTENT_TYPE_LATEST
from rest_framework import serializers
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from databus.operations import health, metrics

HEALTH = inline_serializer(
    "Health", {"healthy": serializers.BooleanField(), "services": serializers.DictField(child=serializers.CharField())}
)


@never_cache
@extend_schema(responses={200: HEALTH, 503: HEALTH})
@api_view(["GET", "HEAD"])
@authentication_classes([])
@permission_classes([])
def show_health(request: Request) -> Response:
    """Whether each service is `up` or `down`. The causes are on the admin's operations page."""
    causes = health.causes()
    services, healthy = {name: "down" if cause else "up" for name, cause in causes.items()}, not any(causes.values())
    return Response({"healthy": healthy, "services": services}, 200 if healthy else 503)


class MayScrape(BasePermission):
    """Admits a superuser or the metrics token, which is a setting so that it works while the database is down."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        given = request.headers.get("Authorization", "")
        return constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}") or request.user.is_superuser


@never_cache
@extend_schema(exclude=True)
@api_view(["GET"])
@permission_classes([MayScrape])
def show_metrics(request: Request) -> HttpResponse:
    return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_LATEST)
