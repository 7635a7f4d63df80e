from feed.changes.models.cancellation import Cancellation
from feed.changes.models.change import STANDING, Change, Revision
from feed.changes.models.short_turn import ShortTurn
from feed.changes.models.stop_closure import StopClosure

KINDS: dict[str, type[Change]] = {kind.__name__.lower(): kind for kind in (Cancellation, StopClosure, ShortTurn)}

__all__ = ["KINDS", "STANDING", "Cancellation", "Change", "Revision", "ShortTurn", "StopClosure"]
