from importlib import import_module

from django.apps import AppConfig


class ChangesConfig(AppConfig):
    name = "feed.changes"

    def ready(self) -> None:
        import_module(f"{self.name}.commands")  # connects its receiver
