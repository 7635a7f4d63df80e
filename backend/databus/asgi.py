import os

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "databus.settings")
django.setup(set_prefix=False)

from databus.operations import watchdog  # noqa: E402 (models load only once Django is set up)
from databus.postgresql.handler import PoolingHandler  # noqa: E402
from databus.stack.local import allow_many_connections  # noqa: E402
from feed.publishing.heartbeat import StatusSocket  # noqa: E402

application = ProtocolTypeRouter(
    {"http": PoolingHandler(), "websocket": URLRouter([path("ws/status/", StatusSocket.as_asgi())])}
)
allow_many_connections()
watchdog.start()
