from django.apps import AppConfig


class ChangesConfig(AppConfig):
    name = "feed.changes"

    def ready(self) -> None:
        from feed.changes.commands import carry_over
        from feed.schedule.activation import schedule_replaced

        # After the runs' receiver: whatever locks both a run and the revision must lock the run first.
        schedule_replaced.connect(carry_over)
