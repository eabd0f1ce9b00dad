"""Planning a comparison: every variant on every seed, as jobs that can run anywhere and in any order."""

from collections.abc import Sequence

from scoring.errors import InputError
from scoring.release import choose_version
from scoring.scheduler.scheduler import Scheduler
from scoring.whatif.history import History
from scoring.whatif.outcome import Job
from scoring.whatif.variant import Variant

DEFAULT_SEEDS = 3
MOST_SEEDS = 20
MOST_VARIANTS = 64


def plan_jobs(history: History, variants: Sequence[Variant], seeds: int, *, afresh: bool = False) -> list[Job]:
    """Variant by variant, then seed by seed from the run's own. A variant that can't run is refused here."""
    if not 1 <= len(variants) <= MOST_VARIANTS or not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"A comparison takes 1 to {MOST_VARIANTS} variants and 1 to {MOST_SEEDS} seeds")
    afresh, first_seed = afresh or history.needs_a_fresh_start(variants), history.opening.plan.options.seed
    for variant in variants:
        try:
            history.start(Scheduler, variant, first_seed)
        except InputError as error:
            raise InputError(f"{variant.name}: {error}") from error
    return [Job(variant, first_seed + offset, variants[0], afresh) for variant in variants for offset in range(seeds)]


def notes_on(jobs: Sequence[Job]) -> list[str]:
    notes = ["Nodes come and go as they did: no autoscaler is simulated."]
    if jobs[0].afresh:
        notes.append("The running pods were placed anew, oldest first, apart from DaemonSet and static pods.")
    for asked in dict.fromkeys(job.variant.kubernetes_version for job in jobs if job.variant.kubernetes_version):
        notes += choose_version(asked, server=None, kubelets=())[1]
    if len({job.seed for job in jobs}) == 1:
        notes.append("With one seed there is no telling an effect from the luck of ties.")
    return notes
