"""Deletes history a little at a time, so that other writers never wait long."""

from django.db import transaction

from dashboard.history import ids
from dashboard.history.models import Block, ChangeBatch, Checkpoint, CycleRow, StoredRoster
from dashboard.runs.leases import Lease

_CYCLES_AT_ONCE = 5000


def delete_cycles(first_id: int, last_id: int) -> None:
    with transaction.atomic():
        for model in (CycleRow, Block):
            model.objects.filter(pk__range=(first_id, last_id)).delete()


def delete_some(run_id: int) -> bool:
    """Delete a run's oldest cycles. False once there is nothing left that deleting the run wouldn't take along."""
    if (first_id := CycleRow.objects.filter(ids.in_run(run_id)).values_list("pk", flat=True).first()) is None:
        StoredRoster.objects.filter(ids.in_run(run_id)).delete()
        return False
    delete_cycles(first_id, first_id + _CYCLES_AT_ONCE - 1)
    return True


def forget_before(lease: Lease, number: int) -> None:
    """Drop cycles up to the last checkpoint before `number`, so that each one that remains can still be rebuilt."""
    checkpoints = Checkpoint.objects.filter(run=lease.run_id).defer("data").order_by("after_cycle", "pk")
    oldest = checkpoints.filter(after_cycle__lt=number).last()
    if oldest is None or oldest == checkpoints.first():
        return
    with transaction.atomic():
        lease.update(first_cycle=oldest.after_cycle + 1)
        last_id = ids.cycle_id(lease.run_id, oldest.after_cycle)
        if roster := Block.objects.filter(pk=last_id).values_list("roster", flat=True).first():
            StoredRoster.objects.filter(ids.in_run(lease.run_id), pk__lt=roster).delete()
        delete_cycles(ids.cycle_id(lease.run_id, 0), last_id)
        ChangeBatch.objects.filter(run=lease.run_id, pk__lte=oldest.after_batch).delete()
        checkpoints.filter(pk__lt=oldest.pk).delete()
