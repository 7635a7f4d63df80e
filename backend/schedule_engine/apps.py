from importlib import import_module

from django.apps import AppConfig


class ScheduleEngineConfig(AppConfig):
    name = "schedule_engine"

    def ready(self) -> None:
        import_module("schedule_engine.builds.publisher")  # connects its receivers
