"""Who a request comes from, and the role that a view asks of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from dashboard.accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class Principal:
    name: str
    rank: Role
    has_session: bool = False  # a browser sends its cookie unasked, so its requests need a check of their origin

    @property
    def role(self) -> str:
        return self.rank.name.lower()

    @property
    def is_operator(self) -> bool:
        return self.rank >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.rank >= Role.ADMIN


def identify(request: HttpRequest) -> Principal | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and settings.ADMIN_TOKEN and constant_time_compare(token, settings.ADMIN_TOKEN):
        return Principal("SCHEDSCOPE_TOKEN", Role.ADMIN)
    user = auth.get_user(request)
    return Principal(user.username, Role(user.role), has_session=True) if isinstance(user, User) else None


def principal_of(request: HttpRequest) -> Principal | None:
    """Whom `AccessMiddleware` found."""
    return getattr(request, "principal", None)


def context(request: HttpRequest) -> dict[str, Principal | None]:
    return {"principal": principal_of(request)}


def default_role(request: HttpRequest) -> Role:
    """What a view gets if it says nothing: viewers read, and only admins write."""
    return Role.VIEWER if request.method in ("GET", "HEAD", "OPTIONS") else Role.ADMIN


def refusal(principal: Principal, needed: Role) -> str | None:
    if principal.rank >= needed:
        return None
    return f"This needs the {needed.label} role, and yours is {principal.role}."


def requires(role: Role | None) -> Callable[[View], View]:
    """Set the role for every method of a view."""

    def mark(view: View) -> View:
        view.required_role = role  # type: ignore[attr-defined]
        return view

    return mark


def public(view: View) -> View:
    return requires(None)(view)
