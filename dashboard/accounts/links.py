"""The first way in. There is no default password: whoever can read the server's output is its admin."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.urls import reverse
from django.utils import timezone

from dashboard.accounts import hashed
from dashboard.accounts.models import BUILT_IN_ADMIN, Role, SignInLink, User

LIFETIME = timedelta(hours=24)


def ensure_admin() -> User:
    powers = {"role": Role.ADMIN, "is_active": True}
    admin, _ = User.objects.update_or_create(
        username=BUILT_IN_ADMIN, defaults=powers, create_defaults={**powers, "password": make_password(None)}
    )
    # Setting the same password again would end the admin's sessions.
    if settings.ADMIN_PASSWORD and not admin.check_password(settings.ADMIN_PASSWORD):
        admin.set_password(settings.ADMIN_PASSWORD)
        admin.save()
    return admin


def issue(user: User) -> str:
    """The path of a link that signs its opener in."""
    return reverse("sign-in-link", args=[_new_token(user)])


def invite(user: User) -> str:
    """The path of a link to choose a password at. Opening it uses nothing up, so a chat's preview does no harm."""
    return f"{reverse('welcome')}#{_new_token(user)}"


def holder(token: str) -> User | None:
    links = SignInLink.objects.filter(digest=hashed.digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    return link.user if link else None


def redeem(token: str) -> User | None:
    if (user := holder(token)) is None:
        return None
    deleted, _ = SignInLink.objects.filter(digest=hashed.digest(token)).delete()  # of two at once, only one deletes it
    return user if deleted else None


def _new_token(user: User) -> str:
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    token = hashed.generate()
    SignInLink.objects.create(digest=hashed.digest(token), user=user, expires_at=timezone.now() + LIFETIME)
    return token
