"""The scheduler as it stood at any cycle: a checkpoint, and the changes since."""

import scoring
from dashboard.history.models import ChangeBatch, Checkpoint


class NoClusterError(LookupError):
    """The run kept no cluster for that cycle, as with one imported from a log."""


def save_checkpoint(run_id: int, after_cycle: int, data: bytes) -> None:
    """All the changes that led to `data` must already be stored."""
    batches = ChangeBatch.objects.filter(run=run_id).order_by("after_cycle", "pk")
    after_batch = batches.values_list("pk", flat=True).last() or 0
    Checkpoint.objects.create(run_id=run_id, after_cycle=after_cycle, after_batch=after_batch, data=data)


def last_checkpoint(run_id: int) -> int | None:
    """The number of the cycle after which it was taken."""
    return Checkpoint.objects.filter(run=run_id).order_by("after_cycle").values_list("after_cycle", flat=True).last()


def rebuild(run_id: int, before: int | None = None) -> scoring.Scheduler:
    """Just before the cycle numbered `before`, or else after all that is stored. Too heavy for the web process."""
    checkpoints = Checkpoint.objects.filter(run=run_id)
    batches = ChangeBatch.objects.filter(run=run_id)
    if before is not None:
        checkpoints = checkpoints.filter(after_cycle__lt=before)
        batches = batches.filter(after_cycle__lt=before)
    if (checkpoint := checkpoints.order_by("after_cycle", "pk").last()) is None:
        raise NoClusterError(f"Run {run_id} has no record of its cluster at that point.")
    later = batches.filter(after_cycle__gte=checkpoint.after_cycle, pk__gt=checkpoint.after_batch)
    changes = [bytes(data) for data in later.order_by("after_cycle", "pk").values_list("data", flat=True)]
    return scoring.Scheduler.restore(bytes(checkpoint.data), changes, before=before)
