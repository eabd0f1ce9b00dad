from typing import Any

import msgspec

from scoring.whatif.edits import Edit


class Variant(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One way of running the pods again. What it leaves unset stays as it was in the run."""

    name: str
    configuration: dict[str, Any] | None = None
    kubernetes_version: str | None = None
    edits: tuple[Edit, ...] = ()
