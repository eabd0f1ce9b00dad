from django.http import HttpRequest
from ninja import Router
from ninja.errors import HttpError
from pydantic import BaseModel

from dashboard.controls import values
from dashboard.controls.values import ControlValues, Milliseconds, Percent, PercentByProfile
from dashboard.live import wakeups
from dashboard.paging import Natural
from dashboard.runs.describing import RunDescription, describe_run
from dashboard.runs.models import Run, find_run
from scoring.errors import InputError

router = Router()


class ControlChanges(BaseModel, extra="forbid"):
    """A key that is left out keeps its value."""

    debug_scores: Natural = 0
    debug_filters: bool = False
    plugin_metrics_sample_percent: Percent = 100
    plugin_metrics_sample_percent_by_profile: PercentByProfile = {}
    slow_cycle_ms: Milliseconds = 10


class OverrideChanges(BaseModel, extra="forbid"):
    """A key that is left out keeps its value. 0 is adaptive; null and {} go back to the run's configuration."""

    percentage_of_nodes_to_score: Percent | None = None
    percentage_of_nodes_to_score_by_profile: PercentByProfile = {}


@router.get("/controls", response=ControlValues)
def get_controls(request: HttpRequest) -> ControlValues:
    return values.current()


@router.put("/controls", response=ControlValues, operation_id="put_controls")
@router.patch("/controls", response=ControlValues)
def change_controls(request: HttpRequest, changes: ControlChanges) -> ControlValues:
    values.change(**changes.model_dump(exclude_unset=True))
    return values.current()


@router.patch("/runs/{int:run_id}/overrides", response=RunDescription)
def change_overrides(request: HttpRequest, run_id: int, changes: OverrideChanges) -> RunDescription:
    """Override percentageOfNodesToScore for the rest of one run. This changes its decisions."""
    run = find_run(run_id)
    if run.status not in Run.UNFINISHED or not run.on_worker:
        raise HttpError(409, "Only a run that is waiting for a worker, or running on one, can be overridden.")
    unknown = changes.percentage_of_nodes_to_score_by_profile.keys() - run.profiles
    if run.profiles and unknown:
        raise InputError(f"This run has no profile {min(unknown)}. It has {', '.join(run.profiles)}.")
    columns = {
        name.replace("percentage_of_nodes_to_score", "nodes_percent"): value
        for name, value in changes.model_dump(exclude_unset=True).items()
    }
    Run.objects.filter(pk=run_id).update(**columns)
    wakeups.announce(run_id)
    return describe_run(find_run(run_id))
