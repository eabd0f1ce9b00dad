"""The stretch of a stored run that a comparison replays. However long the run, the stretch is bounded."""

from django.db.models import QuerySet
from django.db.models.functions import Length

from dashboard.history.models import ChangeBatch, Checkpoint
from dashboard.runs.models import Run
from scoring import InputError
from scoring.whatif.history import History

MOST_CYCLES = 100_000
MOST_JOURNAL_BYTES = 32 * 2**20  # compressed. A job unpacks one batch at a time
_BYTES_TO_HOLD_A_BATCH = 100

NO_CLUSTER = "This run kept no cluster, as it is a scheduler’s log, so there is nothing to run again."


def require_cluster(run: Run) -> None:
    if not Checkpoint.objects.filter(run=run).exists():
        raise InputError(NO_CLUSTER)


def history_of(run: Run, from_number: int | None = None) -> History:
    """From the checkpoint before that cycle, or else the newest stretch that the limits allow."""
    require_cluster(run)
    start = starting_point(run, from_number)
    batches, reached = ([], None) if _is_snapshot(run) else _read_on(run, start)
    data = Checkpoint.objects.filter(pk=start.pk).values_list("data", flat=True).first()
    if data is None:  # pruned meanwhile, and some of the batches with it
        return history_of(run, from_number)
    notes = []
    if not _is_snapshot(run):
        last = run.cycles if reached is None else reached
        notes.append(f"Replayed cycles {start.after_cycle + 1:,} to {last:,}. Figures on nodes are as of the last.")
        if reached is not None or (start.after_cycle >= run.first_cycle and from_number is None):
            limits = f"{MOST_CYCLES:,} cycles and {MOST_JOURNAL_BYTES // 2**20} MiB of changes"
            notes.append(f"That is part of the run, since a what-if replays at most {limits}.")
    return History(bytes(data), batches, notes)


def starting_point(run: Run, from_number: int | None = None) -> Checkpoint:
    checkpoints = Checkpoint.objects.filter(run=run).defer("data").order_by("after_cycle", "pk")
    if _is_snapshot(run):
        return checkpoints[0]
    if from_number:
        return checkpoints.filter(after_cycle__lt=from_number).last() or checkpoints[0]
    recent = checkpoints.filter(after_cycle__gte=run.cycles - MOST_CYCLES, after_batch__gte=_last_batch_too_many(run))
    return recent.first() or checkpoints.reverse()[0]


def _is_snapshot(run: Run) -> bool:
    """All of its pods were there at the start."""
    return run.mode in ("pending", "review")


def _batches(run: Run) -> QuerySet[ChangeBatch]:
    return ChangeBatch.objects.filter(run=run, after_cycle__lte=run.cycles).order_by("after_cycle", "pk")


def _last_batch_too_many(run: Run) -> int:
    """Counting back from the newest. 0 if they all fit."""
    total = 0
    recent = _batches(run).filter(after_cycle__gte=run.cycles - MOST_CYCLES).reverse()
    for key, size in recent.values_list("pk", Length("data")).iterator():
        total += size + _BYTES_TO_HOLD_A_BATCH
        if total > MOST_JOURNAL_BYTES:
            return int(key)
    return 0


def _read_on(run: Run, start: Checkpoint) -> tuple[list[bytes], int | None]:
    """The batches that follow a checkpoint and, if a limit cut them short, the number of their last cycle."""
    batches: list[bytes] = []
    total = 0
    later = _batches(run).filter(after_cycle__gte=start.after_cycle, pk__gt=start.after_batch)
    for after_cycle, data in later.values_list("after_cycle", "data").iterator(chunk_size=100):
        total += len(data) + _BYTES_TO_HOLD_A_BATCH
        if total > MOST_JOURNAL_BYTES or after_cycle - start.after_cycle >= MOST_CYCLES:
            return batches, after_cycle
        batches.append(bytes(data))
    return batches, None
