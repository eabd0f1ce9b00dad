"""What admins do to people: add them, change their role, reset their password and remove them."""

from django.db import transaction
from django.http import Http404
from typing_extensions import TypedDict

from dashboard.accounts import links
from dashboard.accounts.models import ApiToken, Role, SignInLink, User, is_valid_name
from dashboard.accounts.principals import Principal
from dashboard.audit import log
from dashboard.audit.models import Kind
from dashboard.sharing.models import Share
from scoring.errors import InputError
from scoring.wording import counted


class PersonDescription(TypedDict):
    id: int
    name: str
    role: str
    has_password: bool
    last_signed_in_at: float | None


def find(**key: int | str) -> User:
    """By `pk` or by `username`."""
    if (user := User.objects.filter(is_active=True, **key).first()) is None:
        raise Http404("There is no such person. They may have been removed.")
    return user


@transaction.atomic
def add(by: Principal, name: str, role: Role) -> User:
    name = User.normalize_username(name.strip())  # as the sign-in form will
    if not is_valid_name(name):
        raise InputError("A name has 1 to 150 letters, digits and signs of an email address, and no spaces.")
    user, _ = User.objects.select_for_update().get_or_create(username=name, defaults={"is_active": False})
    if user.is_active:
        raise InputError(f"{name} already has access, as {Role(user.role).label}.")
    user.role, user.is_active = role, True
    _sign_out_everywhere(user)
    user.save()
    log.record(by.name, Kind.ACCESS, f"Added {name} as {role.label}.")
    return user


@transaction.atomic
def set_role(by: Principal, user: User, role: Role) -> None:
    if (previous := Role(user.role)) == role:
        return
    _keep_an_admin(user)
    user.role = role
    user.save(update_fields=["role"])
    log.record(by.name, Kind.ACCESS, f"Changed {user.username} from {previous.label} to {role.label}.")


@transaction.atomic
def reset(by: Principal, user: User) -> str:
    """Returns the path of a link at which they choose a new password."""
    _sign_out_everywhere(user)
    user.save(update_fields=["password"])
    log.record(by.name, Kind.ACCESS, f"Reset the password of {user.username}.")
    return links.invite(user)


@transaction.atomic
def remove(by: Principal, user: User) -> None:
    _keep_an_admin(user)
    user.is_active = False
    _sign_out_everywhere(user)
    user.save(update_fields=["password", "is_active"])
    tokens, _ = ApiToken.objects.filter(owner=user).delete()
    shares, _ = Share.objects.filter(owner=user).delete()
    revoked = f"{counted(tokens, 'API token')} and {counted(shares, 'share link')}"
    log.record(by.name, Kind.ACCESS, f"Removed {user.username}, and revoked their {revoked}.")


def describe(user: User) -> PersonDescription:
    return {
        "id": user.pk,
        "name": user.username,
        "role": Role(user.role).label,
        "has_password": user.has_usable_password(),
        "last_signed_in_at": user.last_login.timestamp() if user.last_login else None,
    }


def _sign_out_everywhere(user: User) -> None:
    """A session holds a hash of the password, and every unusable password is a new random one."""
    user.set_unusable_password()
    SignInLink.objects.filter(user=user).delete()


def _keep_an_admin(leaving: User) -> None:
    # The lock stops two admins from removing each other at once.
    admins = User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True).order_by("pk")
    if list(admins) == [leaving]:
        raise InputError(f"{leaving.username} is the only admin. Make someone else an admin first.")
