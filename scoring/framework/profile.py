from dataclasses import dataclass
from functools import cached_property

from scoring.framework.plugin import POINTS, AnyPlugin, Point


@dataclass(frozen=True)
class Profile:
    """A scheduler name with its plugins, ready to run."""

    name: str
    plugins: dict[Point, list[AnyPlugin]]  # in running order
    weights: dict[str, int]  # by score plugin
    percentage_of_nodes_to_score: int  # 0 is adaptive

    @cached_property
    def by_name(self) -> dict[str, AnyPlugin]:
        return {plugin.name: plugin for point in POINTS for plugin in self.plugins[point]}
