"""A stored run as the subject of a what-if. Importing this opens the database."""

from django.db import connection
from django.http import Http404

from dashboard import startup
from scoring import InputError, Scheduler
from scoring.whatif.history import History

startup.prepare()

from dashboard.history import rebuilding  # noqa: E402
from dashboard.runs.models import Run, find_run  # noqa: E402
from dashboard.whatifs import replays  # noqa: E402


def history_of(run_id: int, cycle: int | None) -> History:
    history = replays.history_of(_find(run_id, cycle), cycle)
    connection.close()  # the jobs' processes must not inherit it
    return history


def scheduler_of(run_id: int, cycle: int | None) -> Scheduler:
    """Just before that cycle, or else after the last."""
    return rebuilding.rebuild(_find(run_id, cycle).pk, before=cycle)


def _find(run_id: int, cycle: int | None) -> Run:
    try:
        run = find_run(run_id)
    except Http404 as error:
        raise InputError(str(error)) from None
    replays.require_cluster(run)
    if cycle is not None and not run.first_cycle <= cycle <= run.cycles:
        raise InputError(f"Run {run_id} has cycles {run.first_cycle} to {run.cycles}, and no cycle {cycle}")
    return run
