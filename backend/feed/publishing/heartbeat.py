"""The WebSocket on which pages learn that the feeds have been rebuilt."""

from datetime import UTC, datetime
from typing import Any

from asgiref.sync import async_to_sync
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.layers import get_channel_layer

GROUP = "status"


def send(built_at: float, runs: int) -> None:
    status = {"last_update": datetime.fromtimestamp(built_at, UTC).isoformat(), "runs": runs}
    async_to_sync(get_channel_layer().group_send)(GROUP, {"type": "heartbeat", "status": status})


class StatusSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    groups = [GROUP]

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any) -> None:
        """Ignore whatever a client sends."""

    async def heartbeat(self, event: dict[str, Any]) -> None:
        await self.send_json(event["status"])
