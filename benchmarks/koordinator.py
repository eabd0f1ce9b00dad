"""What Koordinator's plugins add to a cycle on 5,000 nodes.

    python -m benchmarks.koordinator

Every node has a NodeMetric, two NUMA zones and three running pods. A fifth of the nodes ask for a single zone, and a
tenth hold a reservation. The same pods are scheduled by the default profile and by koord-scheduler, in CPU time.
"""

import random
import time

from scoring import Options, Scheduler
from tests.scoring.plugins.koordinator import objects as make
from tests.support.objects import inputs

NODES, PENDING, APPS = 5000, 1000, 50


def cluster(rng: random.Random) -> list[object]:
    items: list[object] = []
    for index in range(NODES):
        name, running = f"node-{index}", [f"old-{index}-{each}" for each in range(3)]
        labels = {} if index % 5 else {f"{make.NODE}numa-topology-policy": "SingleNUMANode"}
        items += [make.node(name, 32, 128, labels), make.topology(name, 32, 128)]
        items.append(make.metric(name, (rng.randrange(20), rng.randrange(90)), pods=dict.fromkeys(running, (1, 2))))
        items += [make.placed(make.pod(pod, make.size(2, 4)), name) for pod in running]
        if index % 10 == 1:
            owners = [{"labelSelector": {"matchLabels": {"app": f"app-{rng.randrange(APPS // 2)}"}}}]
            items.append(make.reservation(f"for-{index}", name, (8, 16), owners=owners))
    for index in range(PENDING):
        app = rng.randrange(APPS)
        labels = {"app": f"app-{app}", **({} if app % 4 else make.PINNED)}
        items.append(make.pod(f"new-{index}", make.size(1 + app % 6, 2 + app % 7), labels=labels))
    return items


def main() -> None:
    given = inputs(*cluster(random.Random(0)))
    for profile in ("default-scheduler", "koord-scheduler"):
        scheduler = Scheduler.start(given, Options(scheduler_aliases={"default-scheduler": profile}))
        cycles, began = scheduler.cycles(), time.process_time()
        next(cycles)
        warm = time.process_time()
        count = sum(1 for _ in cycles)
        each = (time.process_time() - warm) / count
        placed = scheduler.summary()["scheduled"]
        print(f"{profile}: first cycle {warm - began:.2f} s, then {each * 1000:.2f} ms each; {placed} pods placed")


if __name__ == "__main__":
    main()
