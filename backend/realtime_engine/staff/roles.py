"""The login backend, which grants each role its part of the admin. Stored sessions name it by this path."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Permission, User
from django.db.models import Q
from django.http import HttpRequest

from feed.permissions import is_dispatcher
from realtime_engine.staff import login_limit

# By app label.
DISPATCHERS_SEE = ("fleet", "learning", "runs", "schedule", "scoring", "sources")
DISPATCHERS_EDIT = ("alerts", "changes")


class RoleBackend(ModelBackend):
    """Gives dispatchers their part of the admin, with no permission to tick by hand. Every login comes here."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        attempt = login_limit.begin(request, username or "") if request else None
        user = super().authenticate(request, username, password, **kwargs)
        if user and attempt:
            login_limit.succeed(attempt)
        return user

    def get_group_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        granted = super().get_group_permissions(user_obj, obj)
        if obj is None and is_dispatcher(user_obj):
            theirs = Permission.objects.filter(
                Q(content_type__app_label__in=DISPATCHERS_EDIT)
                | Q(content_type__app_label__in=DISPATCHERS_SEE, codename__startswith="view_")
            )
            names = theirs.values_list("content_type__app_label", "codename")
            return granted | {f"{app}.{name}" for app, name in names}
        return granted
