"""The bootstep that runs the MQTT consumer inside a worker."""

import logging
from typing import TYPE_CHECKING, Any

from celery import bootsteps
from django.conf import settings

if TYPE_CHECKING:
    from realtime_engine.telemetry.consumer import Consumer

logger = logging.getLogger(__name__)


class MQTTConsumerStep(bootsteps.StartStopStep):
    requires = ("celery.worker.components:Pool",)  # so that the pool forks before the thread starts
    consumer: "Consumer | None" = None

    def start(self, parent: Any) -> None:
        if not settings.MQTT_CONSUMER_ENABLED:
            logger.info("The MQTT consumer is off in this worker: MQTT_CONSUMER_ENABLED is not set.")
            return
        from realtime_engine.telemetry.consumer import Consumer  # not loaded by the processes that only send tasks

        self.consumer = Consumer(parent.app)
        self.consumer.start()

    def stop(self, parent: Any) -> None:
        if self.consumer:
            self.consumer.stop()
            self.consumer = None

    terminate = stop
