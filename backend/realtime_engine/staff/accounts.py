import secrets
from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import Group, User
from django.db import transaction
from rest_framework.authtoken.models import Token

from feed.permissions import Role


class Account(NamedTuple):
    token: str
    password: str


@transaction.atomic
def create_user(name: str, role: Role) -> Account:
    """Create a user with a role. Raises ValidationError for a name that is malformed or taken."""
    user = User(username=name, is_staff=role != Role.OPERATOR, is_superuser=role == Role.ADMIN)
    user.full_clean(exclude=["password"])
    account = issue(user)
    if role != Role.ADMIN:
        user.groups.add(Group.objects.get_or_create(name=role.value)[0])
    return account


@transaction.atomic
def issue(user: User) -> Account:
    """Save the user with a new password and token, which ends the old ones and every session."""
    user.set_password(password := secrets.token_urlsafe(12))
    user.save()
    return Account(Token.objects.create(user=user).key, password)


@transaction.atomic
def revoke(users: Iterable[User]) -> None:
    for user in users:
        user.set_unusable_password()
        user.save()
        Token.objects.filter(user=user).delete()
