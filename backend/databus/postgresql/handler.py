"""The ASGI handler that lends pooled connections to web requests."""

from typing import Any

from asgiref.sync import sync_to_async
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase

from databus.postgresql import in_request
from feed.publishing.handler import FeedsFirstHandler

_give_back = sync_to_async(close_old_connections)


class PoolingHandler(FeedsFirstHandler):
    """Lends a request its connection only while the response is being made, so that a slow reader holds none."""

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        in_request.set(True)
        try:
            await super().handle(scope, receive, send)
        except BaseException:  # Django never finishes a request whose streamed response fails
            await _give_back()
            raise

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        response = await super().get_response_async(request)
        await _give_back()
        return response
