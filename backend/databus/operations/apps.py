from importlib import import_module

from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "databus.operations"

    def ready(self) -> None:
        for module in ("broadcast", "system_checks", "task_records"):  # each connects its receivers
            import_module(f"{self.name}.{module}")
