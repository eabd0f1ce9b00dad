"""Running one variant on one seed."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from scoring.cluster.pods import PodInfo
from scoring.config.configuration import configure
from scoring.framework.cycle import Result
from scoring.framework.profile import Profile
from scoring.record.nodes import NodeResults
from scoring.release import Release
from scoring.scheduler.scheduler import Scheduler
from scoring.whatif import configurations, measures
from scoring.whatif.history import History
from scoring.whatif.judge import Judge
from scoring.whatif.variant import Variant

_CYCLES_BETWEEN_REPORTS = 200


class Job(msgspec.Struct):
    variant: Variant
    seed: int
    today: Variant  # the first of the comparison, whose scores are the measure of quality
    afresh: bool


class Outcome(msgspec.Struct):
    measures: dict[str, float]  # see `report.MEASURES`
    placements: dict[str, str | None]  # where each pod that got a cycle ended up
    origins: dict[str, str]  # where those of them that were running at the start had been
    causes: dict[str, str]
    evaluations: dict[str, int]
    zone_skews: dict[str, int]


class _JudgedScheduler(Scheduler):
    judge: Judge

    def evaluate(self, pod: PodInfo, *arguments: Any, **options: Any) -> Result:
        result = super().evaluate(pod, *arguments, **options)
        every_node = replace(result.cycle.settings, percentage_of_nodes_to_score=100)

        def rerun(profile: Profile) -> NodeResults:
            return Scheduler.evaluate(self, pod, every_node, profile=profile).nodes

        self.judge.look_at(result, rerun)
        return result


def run_job(history: History, job: Job, on_progress: Callable[[], None] = lambda: None) -> Outcome:
    """`on_progress` is called now and then, and may raise to cancel the job."""
    scheduler = history.start(_JudgedScheduler, job.variant, job.seed, afresh=job.afresh)
    judge = scheduler.judge = _judge_for(history, job)
    placements: dict[str, str | None] = {}
    pods: dict[str, PodInfo] = {}
    for cycle, _ in history.play(scheduler, job.variant):
        placements[cycle.pod], pods[cycle.pod] = cycle.node, scheduler.cluster.pods[cycle.pod]
        if cycle.number % _CYCLES_BETWEEN_REPORTS == 0:
            on_progress()

    cluster, summary, skews = (
        scheduler.cluster,
        scheduler.summary(),
        measures.zone_skews(scheduler.cluster, pods.values()),
    )
    figures: dict[str, float] = {name: int(summary[name]) for name in ("scheduled", "unschedulable", "preempted")}
    figures["incomplete"] = int(summary["incomplete"]) + int(summary["errors"])
    figures["nodes_used"] = measures.nodes_used(cluster)
    for resource in ("cpu", "memory"):
        figures[f"{resource}_utilisation"], figures[f"{resource}_spread"] = measures.utilisation(cluster, resource)
        figures[f"stranded_{resource}"] = measures.stranded(cluster, resource, pods.values())
    figures["zone_skew"] = sum(skews.values()) / len(skews) if skews else 0
    figures["preferences_honoured"] = 100 * judge.granted / judge.wished if judge.wished else 100
    figures["quality"] = 100 * judge.quality / judge.placements if judge.placements else 100
    figures["sampling_loss"] = judge.sampling_loss / max(judge.placements, 1)
    origins = {key: node for key, node in history.running.items() if key in placements}
    return Outcome(figures, placements, origins, judge.causes, dict(judge.evaluations), skews)


def _judge_for(history: History, job: Job) -> Judge:
    version, configuration = history.version_of(job.today), history.configuration_of(job.today)
    today = configure(configuration, Release.of(version), history.opening.plan.options.without_plugins)
    same_profiles = configurations.score_alike(configuration, history.configuration_of(job.variant))
    return Judge(today.profiles, scores_alike=same_profiles and version == history.version_of(job.variant))
