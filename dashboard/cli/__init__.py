"""The `schedscope` command. Each subcommand is the `command` of one module, imported only when it is asked for."""

import importlib
from typing import Any

import click

from scoring.errors import InputError

_MODULES = {
    "serve": "serve",
    "worker": "worker",
    "schedule": "schedule",
    "explain": "explain",
    "import": "import_logs",
    "history": "history",
    "watch": "watch",
    "compare": "compare",
    "tune": "tune",
    "capacity": "capacity",
    "runs": "runs",
    "export": "export",
    "load": "load",
    "pin": "pin",
    "storage": "storage",
    "people": "access.people",
    "tokens": "access.tokens",
    "shares": "access.shares",
    "audit": "access.audit",
}


class BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="schedscope")
def main() -> None:
    """Show why Kubernetes put each pod where it did."""
