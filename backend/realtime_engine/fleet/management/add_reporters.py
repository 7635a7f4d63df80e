"""What `add_vehicle` and `add_gateway` have in common."""

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from realtime_engine.fleet import credentials
from realtime_engine.fleet.models import Reporter


class AddReporters(BaseCommand):
    def add(self, reporters: list[Reporter]) -> None:
        """Add all the reporters or none. One that exists is refused, since a new secret would cut its tracker off."""
        for reporter in reporters:
            if type(reporter)._default_manager.filter(id=reporter.id).exists():
                raise CommandError(f"{reporter.id} already exists. `databus rotate` gives it a new secret.")
            try:
                reporter.full_clean()
            except ValidationError as error:
                raise CommandError(f"{reporter.id!r}: {' '.join(error.messages)}") from None
        for name, secret in credentials.issue(reporters).items():
            self.stdout.write(f"{name}\t{secret}")
