from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scoring.config.document import API_VERSION, Document, ProfileSection, convert, invalid
from scoring.config.profiles import ProfileBuilder
from scoring.framework.plugin import AnyPlugin
from scoring.framework.profile import Profile
from scoring.release import Release


@dataclass(frozen=True)
class Configuration:
    profiles: dict[str, Profile]
    initial_backoff: int  # seconds
    max_backoff: int
    notes: list[str]

    @cached_property
    def plugins(self) -> dict[str, AnyPlugin]:
        """One of each, from whichever profile has it."""
        return {name: plugin for profile in self.profiles.values() for name, plugin in profile.by_name.items()}


def configure(fields: dict[str, Any] | None, release: Release, without: Collection[str] = ()) -> Configuration:
    """Validate a KubeSchedulerConfiguration and build its profiles. None gives the default one."""
    document = convert(fields or {}, Document)
    if document.extenders and "extenders" not in without:
        raise invalid(
            "extenders", "schedscope doesn't call extenders. To run without them, add --without-plugin extenders"
        )
    profiles = [
        ProfileBuilder(section, f"profiles[{index}]", release, without).build(document.percentage_of_nodes_to_score)
        for index, section in enumerate(document.profiles or [ProfileSection()])
    ]
    notes = []
    if fields is None:
        notes.append("No scheduler configuration was given, so the default profile was assumed.")
    if document.api_version != API_VERSION:
        notes.append(
            f"The configuration is {document.api_version}, which {release.name} no longer takes. It was read as v1."
        )
    if without:
        notes.append(f"Run without {', '.join(without)}, so the real scheduler may decide otherwise.")
    return Configuration(
        {profile.name: profile for profile in profiles},
        document.pod_initial_backoff_seconds,
        document.pod_max_backoff_seconds,
        notes,
    )
