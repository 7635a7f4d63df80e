"""A simulated driver's app, which signs its bus on to each trip through the REST API."""

import logging
from dataclasses import dataclass
from typing import Any

import requests

from feed.timetable.trips import TripKey
from realtime_engine.tracking.lifecycle import State

# How a driver ends a run that the bus has not finished by itself.
ENDINGS = {
    State.INITIALIZED: "run_rejected",
    State.CONFIRMED: "cancel_run",
    State.TRACKING: "cancel_run",
    State.IN_PROGRESS: "run_interrupted",
    State.NO_SIGNAL: "run_interrupted",
}

logger = logging.getLogger(__name__)


class Api:
    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._session = requests.Session()
        self._session.trust_env = False  # the token is not for a proxy's eyes
        # Whatever name reaches the server, localhost is one that it allows.
        self._session.headers.update({"Authorization": f"Token {token}", "Host": "localhost", "Connection": "close"})

    def call(self, method: str, path: str, **body: str) -> Any:
        reply = self._session.request(method, f"{self._url}/api/{path}", json=body or None, timeout=30)
        reply.raise_for_status()
        return reply.json()


@dataclass
class Driver:
    api: Api
    vehicle_id: str
    settled_on: TripKey | None = None

    def work(self, trip: TripKey) -> None:
        """Sign the bus on to the trip, once only, so that a dispatcher's later changes to the run stand."""
        if trip == self.settled_on:
            return
        try:
            self._sign_on(trip)
        except requests.RequestException as error:
            logger.warning(
                "Bus %s could not sign on to trip %s, and will try again: %s", self.vehicle_id, trip.trip_id, error
            )
        else:
            self.settled_on = trip

    def _sign_on(self, trip: TripKey) -> None:
        run = next(iter(self.api.call("GET", f"runs/?vehicle_id={self.vehicle_id}")["results"]), None)
        if run and any(run[field] != value for field, value in trip._asdict().items()):
            self._send(run, ENDINGS[run["run_lifecycle_state"]])
            run = None
        run = run or self.api.call("POST", "create-run/", vehicle_id=self.vehicle_id, **trip._asdict())
        if run["run_lifecycle_state"] == State.INITIALIZED:
            self._send(run, "run_confirmed_by_operator")

    def _send(self, run: dict[str, Any], event: str) -> None:
        self.api.call("POST", f"runs/{run['run_id']}/update/", event=event)
