from django.urls import path

from schedule_engine.board import change_views, overview, trip

app_name = "board"
urlpatterns = [
    path("", overview.trips, name="trips"),
    path("trip/", trip.trip, name="trip"),
    path("cancel/", change_views.cancel, name="cancel"),
    path("close-stop/", change_views.close, name="close"),
    path("changes/<kind>/<int:pk>/undo/", change_views.undo, name="undo"),
    path("changes/<kind>/<int:pk>/alert/", change_views.publish_alert, name="publish_alert"),
]
