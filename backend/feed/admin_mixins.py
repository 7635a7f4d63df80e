"""Restrictions that several of the admin's pages share."""

from typing import Any, TypeVar

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

Listed = TypeVar("Listed", bound=Model)


class Uneditable:
    """Rows that can be seen and deleted, but neither added nor edited."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyAdmin(Uneditable, admin.ModelAdmin[Any]):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ListedFiltersAdmin(admin.ModelAdmin[Listed]):
    """For a model with a hidden field. Django filters a list by any field, which gives one away letter by letter."""

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup.partition("__")[0] in self.list_filter
