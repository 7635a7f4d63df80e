from rest_framework.routers import SimpleRouter

from feed.changes import api

router = SimpleRouter(use_regex_path=False)
router.register("cancellations", api.Cancellations)
router.register("stop-closures", api.StopClosures)
urlpatterns = router.urls
