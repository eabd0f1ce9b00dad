from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class Role(models.IntegerChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = 1, "viewer"
    OPERATOR = 2, "operator"
    ADMIN = 3, "admin"


class User(AbstractBaseUser):
    """A person who can sign in."""

    username = models.CharField(max_length=150, unique=True)
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)
    is_active = models.BooleanField(default=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"


class SignInLink(models.Model):
    """A link that signs one person in, once. Only its token's hash is kept."""

    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"
