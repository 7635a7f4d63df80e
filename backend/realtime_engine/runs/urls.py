from django.urls import path
from rest_framework.routers import SimpleRouter

from realtime_engine.runs.api import create_run, events, short_turns, trip_choices

router = SimpleRouter(use_regex_path=False)
router.register("short-turns", short_turns.ShortTurns)

urlpatterns = [
    *router.urls,
    path("create-run/", create_run.create_run),
    path("runs/", events.OpenRuns.as_view()),
    path("runs/<int:run_id>/update/", events.update_run),
    path("runs/<int:run_id>/state/", events.run_state),
    path("runs/<int:run_id>/history/", events.run_history),
    path("service-today/", trip_choices.service_today),
    path("which-shapes/", trip_choices.which_shapes),
    path("find-trips/", trip_choices.find_trips),
]
