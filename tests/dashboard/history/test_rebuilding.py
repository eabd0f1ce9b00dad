import time

import pytest

import scoring
from dashboard.demo import cluster as demo_cluster
from dashboard.demo import run as demo
from dashboard.demo import traffic
from dashboard.history import ids, reading, rebuilding
from dashboard.history.models import Block, Checkpoint, CycleRow
from dashboard.runs import lifecycle, writer
from dashboard.runs.driving import Driver
from dashboard.runs.leases import Lease
from dashboard.runs.models import Run
from scoring.record import jsonl
from tests.dashboard.builders import cluster, queued_run, record, stored

pytestmark = pytest.mark.django_db(transaction=True)


def decision(each):
    described = jsonl.as_dict(each)
    return [described[key] for key in ("number", "pod", "node", "scores", "message")]


def assert_rebuilds(run, numbers):
    for number in numbers:
        again = next(rebuilding.rebuild(run.pk, before=number).cycles())
        assert decision(again) == decision(reading.load_record(ids.cycle_id(run.pk, number)))


@pytest.mark.parametrize("batch_seconds", [0, 60])
def test_any_cycle_can_be_run_again(monkeypatch, batch_seconds):
    monkeypatch.setattr(writer, "BATCH_SECONDS", batch_seconds)
    run = queued_run(*cluster(nodes=4, pods=12))
    Driver(Lease.claim(run.pk), checkpoint_cycles=5).drain()
    assert Checkpoint.objects.count() > 1
    assert_rebuilds(run, range(1, 13))
    assert rebuilding.rebuild(run.pk).number == 12


def test_a_log_has_no_cluster():
    with pytest.raises(rebuilding.NoClusterError):
        rebuilding.rebuild(stored([record(1)]).pk, before=1)


def test_the_pruned_demo_is_bounded_and_can_still_be_rebuilt(monkeypatch):
    monkeypatch.setattr(demo, "KEPT_CYCLES", 30)
    now = time.time()
    scheduler = scoring.Scheduler.start(demo_cluster.inputs(now), scoring.Options(mode="continuous"))
    run = lifecycle.start(scheduler.checkpoint(), name="demo", source="demo")
    lease = Lease.claim(run.pk)
    driver = Driver(lease, checkpoint_cycles=20)
    for second in range(30):
        traffic.step(driver.scheduler, now + second)
        driver.drain()
    demo.prune(lease, driver.scheduler.number)

    run = Run.objects.get()
    assert 1 < run.first_cycle <= run.cycles - 30
    assert CycleRow.objects.count() == Block.objects.count() == run.cycles - run.first_cycle + 1
    assert_rebuilds(run, [run.first_cycle, run.cycles])
