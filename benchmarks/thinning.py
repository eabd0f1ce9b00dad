"""What `kept_scores_percent` saves and costs for each thinned cycle, at 5,000 nodes."""

import random
import time

import scoring
from scoring.record import block, thinning
from tests.support.objects import inputs, node, pod, running

NODES, RUNNING, CYCLES = 5000, 10_000, 200


def cluster():
    choose = random.Random(1).choice

    def sized(name):
        return pod(name, cpu=f"{choose(range(100, 2001, 100))}m", memory=f"{choose(range(100, 4001, 100))}Mi")

    return inputs(
        *(node(f"node-{index}", cpu=str(choose([8, 16, 32, 64]))) for index in range(NODES)),
        *(running(sized(f"old-{index}"), on=f"node-{choose(range(NODES))}") for index in range(RUNNING)),
        *(sized(f"new-{index}") for index in range(CYCLES)),
    )


def stored(records):
    started = time.process_time()
    size = sum(len(block.encode(record)) for record in records)
    return f"{size / CYCLES:,.0f} bytes in {(time.process_time() - started) / CYCLES * 1e6:.0f} µs"


def main():
    for label, percent in (("adaptive sampling", 0), ("every node scored", 100)):
        scheduler = scoring.Scheduler.start(cluster())
        scheduler.controls = scoring.Controls(nodes_percent=percent, kept_scores_percent=0)
        records = list(scheduler.cycles())
        print(f"{label}: whole {stored(records)}, thinned {stored(map(thinning.for_storage, records))}")


if __name__ == "__main__":
    main()
