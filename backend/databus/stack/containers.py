"""The servers as compose runs them: each in its own container, on its usual port."""

from django.conf import settings

from databus.data_folder import DataFolder
from databus.stack import applications
from databus.stack.servers import mosquitto, postgresql, rabbitmq, redis
from databus.stack.service import Service

EVERYWHERE = "0.0.0.0"


def configured_services(folder: DataFolder) -> list[Service]:
    return [
        rabbitmq.service(folder, 5672, EVERYWHERE),
        redis.service(folder, 6379, EVERYWHERE),
        mosquitto.service(folder, settings.MQTT_PORT, settings.MQTT_ACCESS_DIR, EVERYWHERE),
        postgresql.service(folder, 5432, folder.home(postgresql.NAME)),
        applications.flower(folder, EVERYWHERE, 5555),
    ]
