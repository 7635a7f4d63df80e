from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from databus.data_folder import DataFolder
from databus.stack import applications
from databus.stack.servers import mosquitto, postgresql, rabbitmq, redis
from databus.stack.service import EVERYWHERE


class Command(BaseCommand):
    help = "Writes the secrets and configuration that compose's servers start from."
    requires_system_checks = ()

    def handle(self, **_: Any) -> None:
        folder = DataFolder(settings.DATA_DIR)
        for service in (  # each in a container of its own, and so on its usual port
            rabbitmq.service(folder, 5672, EVERYWHERE),
            redis.service(folder, 6379, EVERYWHERE),
            mosquitto.service(folder, settings.MQTT_PORT, settings.MQTT_ACCESS_DIR, EVERYWHERE),
            postgresql.service(folder, 5432, folder.home(postgresql.NAME)),
            applications.flower(folder, EVERYWHERE, 5555),
        ):
            service.configure()
