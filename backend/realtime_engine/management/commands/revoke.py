from typing import Any

from realtime_engine.fleet import credentials
from realtime_engine.management.commands import rotate
from realtime_engine.staff import accounts


class Command(rotate.Command):
    help = "End the secrets of vehicles, gateways or users, and their connections. Their history stays."

    def handle(self, *, kind: str, names: list[str], **options: Any) -> None:
        (accounts.revoke if kind == "user" else credentials.revoke)(self.find(kind, names))
        self.stdout.write(f"Revoked. `databus rotate {kind} NAME` issues new secrets.")
