"""Whatever has come and gone, a cycle is the same as in a cluster built afresh."""

import random

import pytest

from scoring import Scheduler
from tests.scoring import engine
from tests.scoring.plugins.koordinator import objects as make
from tests.scoring.plugins.koordinator.objects import NODE, SCHEDULING, size
from tests.support.objects import typed

NAMES = "abcde"
CONFIG = make.enabling("LoadAwareScheduling", "NodeNUMAResource", "Reservation", prodUsageThresholds={"cpu": 80})
POLICIES = dict(zip(NAMES, ["", "", "BestEffort", "Restricted", "SingleNUMANode"], strict=True))


def some_node(rng, name):
    item = make.node(name, 32, 64, {f"{NODE}numa-topology-policy": POLICIES[name]})
    item = make.annotated(item, f"{SCHEDULING}usage-thresholds", {"usageThresholds": {"cpu": rng.randint(30, 99)}})
    return make.annotated(item, f"{NODE}resource-amplification-ratio", {"cpu": rng.choice([1, 1.5])})


def some_pod(rng, name):
    labels = {"app": rng.choice("xy"), **rng.choice([{}, make.PINNED, {"koordinator.sh/qosClass": "BE"}])}
    item = make.pod(name, size(rng.randint(1, 8), rng.randint(1, 8)), labels=labels)
    return make.annotated(item, f"{SCHEDULING}reservation-affinity", {}) if rng.random() < 0.1 else item


def some_object(rng):
    on, pod_name, held = rng.choice(NAMES), f"pod-{rng.randrange(12)}", rng.randrange(4)
    owners = [{"labelSelector": {"matchLabels": {"app": "xy"[held % 2]}}}]
    running = make.holding(make.placed(some_pod(rng, pod_name), on), f"{held}-{2 * held}", {held % 2: (held, 2)})
    allocated, phase = (rng.randrange(4), 1), rng.choice(["Available", "Available", "Failed"])
    return rng.choice(
        [
            some_node(rng, on),
            some_pod(rng, pod_name),
            make.consuming(running, f"r{held}"),
            make.metric(on, (rng.randrange(24), 8), age=rng.choice([0, 0, 500]), pods={pod_name: (2, 2)}),
            make.topology(on, 32, 64, rng.choice([1, 2, 4])),
            make.reservation(f"r{held}", NAMES[held], (6, 8), allocated, phase=phase, owners=owners),
            make.reservation(f"once-{held}", on, (4, 4), owners=owners),
        ]
    )


def verdict(scheduler, probe):
    scheduler.put(probe)
    result = scheduler.evaluate(scheduler.cluster.pods[probe.key])
    scheduler.delete(probe)
    assert result.cycle.outcome != "error", result.cycle.message
    return engine.without_times(result.record), result.reserve(result.cycle.node or "")


@pytest.mark.parametrize("seed", range(6))
def test_updates_equal_a_fresh_build(seed):
    rng = random.Random(seed)
    first = [each for name in NAMES for each in (some_node(rng, name), make.metric(name), make.topology(name, 32, 64))]
    scheduler = engine.start(*first, config=CONFIG, mode="continuous")
    for _ in range(80):
        (scheduler.delete if rng.random() < 0.2 else scheduler.put)(typed(some_object(rng)))
        assert all(record.cycle.outcome != "error" for record in scheduler.cycles())
        probe, fresh = typed(some_pod(rng, "probe")), Scheduler.restore(scheduler.checkpoint())
        assert verdict(scheduler, probe) == verdict(fresh, probe)
