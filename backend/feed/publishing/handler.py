"""A short cut to the realtime feeds, which apps ask for many times a second."""

from io import BytesIO
from typing import Any

from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.urls import reverse

from feed.publishing.urls import REALTIME_NAMES
from feed.publishing.views import download


class FeedsFirstHandler(ASGIHandler):
    """Serves the realtime feeds without the middleware, whose thread switches cost far more than a feed does."""

    def __init__(self) -> None:
        super().__init__()
        self._names_by_path = {reverse(name): name for name in REALTIME_NAMES}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if name := self._names_by_path.get(scope["path"]):
            await self.send_response(await download(ASGIRequest(scope, BytesIO()), name), send)
        else:
            await super().__call__(scope, receive, send)
