"""What people do to runs: start, cancel and delete them."""

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now

from dashboard.history import rebuilding
from dashboard.live import wakeups
from dashboard.runs import tasks
from dashboard.runs.leases import one_term_from_now
from dashboard.runs.models import Run

LONGEST_NAME = 200


def start(checkpoint: bytes, *, name: str, source: str = "files", created_by: str = "") -> Run:
    """Queue a run of the scheduler that `checkpoint` holds."""
    with transaction.atomic():
        run = Run.objects.create(
            name=name[:LONGEST_NAME], source=source, created_by=created_by, deadline=one_term_from_now()
        )
        rebuilding.save_checkpoint(run.pk, 0, checkpoint)
    tasks.dispatch(run)
    wakeups.announce(run.pk)
    return run


def cancel(run: Run) -> None:
    """Its cycles stay. The holder finds out at its next write, which the new epoch refuses."""
    unfinished = Run.objects.filter(pk=run.pk, status__in=Run.UNFINISHED)
    unfinished.update(status=Run.Status.CANCELLED, epoch=F("epoch") + 1, finished_at=Now())
    wakeups.announce(run.pk)


def delete(run: Run) -> None:
    """It disappears at once, and a worker removes its rows."""
    run.status = Run.Status.DELETING
    Run.objects.filter(pk=run.pk).update(status=run.status, epoch=F("epoch") + 1, deadline=one_term_from_now())
    tasks.dispatch(run)
    wakeups.announce(run.pk)
