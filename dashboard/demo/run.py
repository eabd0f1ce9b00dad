"""The demo as a run: paced in real time, bounded in size, and there only while `serve --demo` is."""

import time

from django.db.models import F

import scoring
from dashboard.demo import cluster, traffic
from dashboard.history import pruning
from dashboard.latency.models import Rollup
from dashboard.runs import lifecycle
from dashboard.runs.driving import Driver
from dashboard.runs.leases import Lease
from dashboard.runs.models import Run

KEPT_CYCLES = 10_000
_CHECKPOINT_CYCLES = 1000
_CHARTED_SECONDS = 3600
_PRUNING_SECONDS = 60


def start() -> Run:
    scheduler = scoring.Scheduler.start(cluster.inputs(time.time()), scoring.Options(mode="continuous"))
    return lifecycle.start(scheduler.checkpoint(), name="Demo cluster", source="demo")


def discard() -> None:
    for run in Run.objects.visible().filter(source="demo"):
        lifecycle.delete(run)


def drive(lease: Lease) -> None:
    driver = Driver(lease, _CHECKPOINT_CYCLES)
    pruned_at = time.monotonic()
    while True:
        traffic.step(driver.scheduler, time.time())
        driver.drain()
        if time.monotonic() - pruned_at > _PRUNING_SECONDS:
            prune(lease, driver.scheduler.number)
            pruned_at = time.monotonic()
        driver.rest(traffic.STEP_SECONDS)


def prune(lease: Lease, last_number: int) -> None:
    pruning.forget_before(lease, last_number - KEPT_CYCLES)
    oldest = int(time.time() - _CHARTED_SECONDS) * 1000
    Rollup.objects.filter(run=lease.run_id, start__lt=oldest - F("resolution")).delete()
