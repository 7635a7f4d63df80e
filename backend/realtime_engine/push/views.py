"""The three addresses that trackers push to."""

import json
from typing import Any, NoReturn
from urllib.parse import parse_qsl

from django.db import OperationalError
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import APIException, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from realtime_engine.fleet.models import Gateway, Vehicle
from realtime_engine.fleet.outcomes import Outcome
from realtime_engine.push import admission, osmand, schema
from realtime_engine.push.admission import Refusal, Unavailable
from realtime_engine.push.authentication import SecretInAddress, SecretInHeader
from realtime_engine.sources.json_paths import find
from realtime_engine.sources.kinds import traccar
from realtime_engine.sources.reports import MPS_IN, DeviceReport, identifier

MAX_BODY_MB = 2
MAX_BATCH = 5000


class TooLarge(APIException):
    status_code = 413


@method_decorator(never_cache, name="dispatch")
class PushView(APIView):
    authentication_classes = (SecretInAddress, SecretInHeader)
    permission_classes = ()

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # trackers send all sorts of Accept

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Unavailable() if isinstance(exc, OperationalError) else exc)

    def body(self) -> bytes:
        body: bytes = self.request.read(MAX_BODY_MB * 2**20 + 1)
        if len(body) > MAX_BODY_MB * 2**20:
            self._refuse_whole(Outcome.TOO_LARGE, f"A request may hold {MAX_BODY_MB} MB at most.")
        return body

    def decode(self, body: bytes) -> object:
        try:
            return json.loads(body)
        except (ValueError, RecursionError) as error:
            self._refuse_whole(Outcome.NOT_JSON, f"The body is not JSON: {error}")

    def admit(self, reports: list[DeviceReport]) -> list[Refusal]:
        if len(reports) > MAX_BATCH:
            self._refuse_whole(Outcome.TOO_LARGE, f"A request may hold {MAX_BATCH} positions at most.")
        if isinstance(holder := self.request.auth, Vehicle):
            if other := next((each.device_id for each in reports if each.device_id not in ("", holder.id)), None):
                raise PermissionDenied(f"This is the secret of vehicle {holder.id}. It cannot report for {other}.")
            reports = [report._replace(device_id=holder.id) for report in reports]
        return admission.admit(reports)

    def _refuse_whole(self, outcome: Outcome, detail: str) -> NoReturn:
        self.admit([DeviceReport("", {}, flaw=(outcome, detail))])  # to be counted, and shown on the vehicle's page
        raise (TooLarge if outcome is Outcome.TOO_LARGE else ValidationError)(detail)


def _receipt(reports: list[DeviceReport], refusals: list[Refusal]) -> Response:
    rejected = [{"index": place, "reason": reason, "detail": detail} for place, reason, detail in refusals]
    return Response({"status": "success", "accepted": len(reports) - len(refusals), "rejected": rejected})


class Positions(PushView):
    @extend_schema(request=schema.POSITIONS, responses=schema.RESPONSES)
    def post(self, request: Request) -> Response:
        """Report one position, or a list of them. It is a 400 only if every one of them is faulty."""
        message = self.decode(self.body())
        reports = [self._report(each) for each in (message if isinstance(message, list) else [message])]
        refusals = self.admit(reports)
        faults = [refusal for refusal in refusals if refusal.reason not in admission.DETAILS]
        if reports and len(faults) == len(reports):
            is_batch = isinstance(message, list)
            raise ValidationError({str(place) if is_batch else reason: detail for place, reason, detail in faults})
        return _receipt(reports, refusals)

    def _report(self, message: object) -> DeviceReport:
        if not isinstance(message, dict):
            return DeviceReport("", {}, flaw=(Outcome.NOT_JSON, "A position must be a JSON object."))
        return DeviceReport(identifier(message.get("vehicle_id")), message)


class OsmAnd(PushView):
    @extend_schema(parameters=schema.OSMAND_QUERY, responses=schema.RESPONSES)
    def get(self, request: Request) -> Response:
        """Report a position as the OsmAnd app does."""
        return self.post(request)

    @extend_schema(parameters=[schema.SPEED_UNIT], request=schema.OSMAND, responses=schema.RESPONSES)
    def post(self, request: Request) -> Response:
        """Report a position as phone trackers do, in the query, a form or JSON.

        A faulty fix gets a 200 too: these apps repeat a fix until it does, and send nothing newer meanwhile.
        """
        if (body := self.body()).lstrip().startswith(b"{"):
            reports = osmand.from_json(self.decode(body))
        else:
            given = dict(parse_qsl(f"{request.META.get('QUERY_STRING', '')}&{body.decode(errors='replace')}"))
            if (speed_unit := given.get("speed_unit", "knots")) not in MPS_IN:
                raise ValidationError({"speed_unit": f"Use one of {', '.join(MPS_IN)}."})
            reports = [osmand.from_parameters(given, speed_unit)]
        return _receipt(reports, self.admit(reports))


class Traccar(PushView):
    @extend_schema(request=schema.TRACCAR, responses=schema.RESPONSES)
    def post(self, request: Request) -> Response:
        """Take a position that a Traccar server forwards. A faulty fix gets a 200 too, or it would be sent again."""
        message = self.decode(self.body())
        report = traccar.report(find(message, "position"), find(message, "device"))
        names = {report.device_id, report.name}
        if isinstance(request.auth, Gateway) and admission.known_vehicles(names) == {report.name}:
            report = report._replace(device_id=report.name)
        return _receipt([report], self.admit([report]))
