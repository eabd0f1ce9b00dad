from dataclasses import dataclass
from typing import Literal

from dashboard.accounts.models import Role, User


@dataclass(frozen=True)
class Principal:
    """Who is acting."""

    name: str
    rank: Role
    via: Literal["token", "session", "proxy", "shell"]
    user_id: int | None = None  # of the person, or of the one who made the token

    @classmethod
    def of(cls, user: User, via: Literal["session", "proxy"]) -> "Principal":
        return cls(user.username, Role(user.role), via, user.pk)

    @property
    def role(self) -> str:
        return self.rank.label

    @property
    def is_operator(self) -> bool:
        return self.rank >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.rank >= Role.ADMIN


COMMAND_LINE = Principal("the command line", Role.ADMIN, "shell")
"""Whoever can run commands against the database has every power anyway."""
