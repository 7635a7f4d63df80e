"""Who may do what. An admin is a superuser; the other two roles are Django groups of these names."""

from enum import StrEnum

from django.contrib.auth.models import AnonymousUser, User
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.views import APIView


class Role(StrEnum):
    OPERATOR = "operator"
    DISPATCHER = "dispatcher"
    ADMIN = "admin"


def is_dispatcher(user: User | AnonymousUser) -> bool:
    return user.is_active and (user.is_superuser or user.groups.filter(name=Role.DISPATCHER).exists())


class IsDispatcher(BasePermission):
    message = "Only a dispatcher may do this."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return is_dispatcher(request.user)
