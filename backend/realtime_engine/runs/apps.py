from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "realtime_engine.runs"

    def ready(self) -> None:
        for module in ("carry_over", "mirror"):
            import_module(f"{self.name}.{module}")  # connects its receivers
