"""The first way in. There is no default password: whoever can read the server's output is its admin."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.urls import reverse
from django.utils import timezone

from dashboard.accounts.models import Role, SignInLink, User

LIFETIME = timedelta(hours=24)


def ensure_admin() -> User:
    powers = {"role": Role.ADMIN, "is_active": True}
    admin, _ = User.objects.update_or_create(
        username="admin", defaults=powers, create_defaults={**powers, "password": make_password(None)}
    )
    # Setting the same password again would end the admin's sessions.
    if settings.ADMIN_PASSWORD and not admin.check_password(settings.ADMIN_PASSWORD):
        admin.set_password(settings.ADMIN_PASSWORD)
        admin.save()
    return admin


def issue(user: User) -> str:
    """Returns the link's path."""
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    token = secrets.token_urlsafe(24)
    SignInLink.objects.create(digest=_digest(token), user=user, expires_at=timezone.now() + LIFETIME)
    return reverse("sign-in-link", args=[token])


def redeem(token: str) -> User | None:
    links = SignInLink.objects.filter(digest=_digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    if (link := links.select_related("user").first()) is None:
        return None
    deleted, _ = link.delete()  # of two requests at once, only one deletes it
    return link.user if deleted else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
