from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from databus.operations.views import show_health, show_metrics

admin.site.site_header = admin.site.site_title = "Databús"

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerView.as_view(), name="api-docs"),
    path("api/health", show_health),
    path("metrics", show_metrics),
    path("api/", include("realtime_engine.runs.urls")),
    path("api/", include("feed.alerts.urls")),
    path("api/", include("feed.changes.urls")),
    path("api/", include("realtime_engine.push.urls")),
    path("api/", include("realtime_engine.staff.urls")),
    path("api/", include("feed.schedule.urls")),
    path("feed/", include("feed.publishing.urls")),
    path("dispatch/", include("schedule_engine.board.urls")),
    path("driver/", include("realtime_engine.driver.urls")),
    path("", include("feed.pages.urls")),
]
