from django.urls import path

from realtime_engine.runs.api import create_run, events, trip_choices

urlpatterns = [
    path("create-run/", create_run.create_run),
    path("runs/", events.OpenRuns.as_view()),
    path("runs/<int:run_id>/update/", events.update_run),
    path("runs/<int:run_id>/state/", events.run_state),
    path("runs/<int:run_id>/history/", events.run_history),
    path("service-today/", trip_choices.service_today),
    path("which-shapes/", trip_choices.which_shapes),
    path("find-trips/", trip_choices.find_trips),
]
