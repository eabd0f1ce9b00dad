import msgspec

from scoring.framework.profile import Profile
from scoring.record.cycle import Settings


class Controls(msgspec.Struct, frozen=True, omit_defaults=True):
    """What can be changed while a run is under way."""

    debug_scores: int = 0
    debug_filters: bool = False
    sample_percent: int = 100  # pluginMetricsSamplePercent
    sample_percent_by_profile: dict[str, int] = {}
    nodes_percent: int | None = None  # overrides percentageOfNodesToScore
    nodes_percent_by_profile: dict[str, int] = {}
    slow_cycle_ms: float = 0  # a cycle that takes longer keeps its plugin timings, sampled or not; 0 is off

    def settings_for(self, profile: Profile) -> Settings:
        override = self.nodes_percent_by_profile.get(profile.name, self.nodes_percent)
        return Settings(
            debug_scores=self.debug_scores,
            debug_filters=self.debug_filters,
            plugin_metrics_sample_percent=self.sample_percent_by_profile.get(profile.name, self.sample_percent),
            percentage_of_nodes_to_score=profile.percentage_of_nodes_to_score if override is None else override,
            percentage_overridden=override is not None,
            slow_cycle_ms=self.slow_cycle_ms,
        )
