"""Time the API's lists and charts over a long history.

    python -m benchmarks.history [CYCLES]

It fills a throw-away SQLite database, or the empty Postgres one that DATABASE_URL and REDIS_URL name, with one run of
made-up cycles, a hundred a second. Each request goes through the whole Django stack.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np

import scoring
from dashboard import startup
from scoring.record.cycle import Timings

PLUGINS = [f"Plugin{index}" for index in range(8)]
REQUESTS = [
    "cycles",
    "cycles?run=1&sort=oldest",
    "cycles?run=1&sort=slowest",
    "cycles?run=1&pod=team-7/web-7",
    "cycles?pod=team-7/web-7&profile=default&outcome=scheduled",
    "cycles?run=1&namespace=team-7",
    "cycles?run=1&namespace=team-7&sort=slowest",
    "cycles?run=1&workload=ReplicaSet/web-7&namespace=team-7",
    "cycles?run=1&node=node-7&outcome=scheduled",
    "cycles?run=1&profile=unused",
    "cycles?run=1&outcome=unschedulable",
    "cycles?run=1&rejected_by=Unused",
    "cycles?run=1&decided_by=Plugin3",
    "cycles?run=1&min_duration=50000000",
    "cycles?run=1&until=1800000010",
    "runs/1/latency",
    "runs/1/latency?by=plugin",
    "runs/1/latency?by=plugin&last=280",
]


def records(count: int) -> Iterator[scoring.Record]:
    chance, roster = random.Random(1), tuple(f"node-{index}" for index in range(16))
    scores = np.random.default_rng(1).integers(0, 100, (997, len(PLUGINS), len(roster)), np.uint8)
    everyone = np.ones(len(roster), np.bool_), (), np.arange(len(roster))
    for number in range(1, count + 1):
        duration, refused = int(chance.lognormvariate(12, 1)), chance.random() < 0.05
        cycle = scoring.Cycle(
            number=number,
            at=1_800_000_000 + number / 100,
            pod=f"team-{number % 50}/web-{number}",
            workload=f"ReplicaSet/web-{number % 2000}",
            profile="default",
            outcome="unschedulable" if refused else "scheduled",
            node=None if refused else f"node-{chance.randrange(5000)}",
            rejected_by=PLUGINS[:2] if refused else [],
            timings=Timings(duration, {"Score": duration}, {"Score": dict.fromkeys(PLUGINS, duration // 8)}),
        )
        nodes = scoring.NodeResults(roster, *everyone, PLUGINS, [1] * len(PLUGINS), scores[number % len(scores)])
        yield scoring.Record(cycle, nodes)


def main(count: int) -> None:
    startup.prepare()
    from django.test import Client

    from dashboard.runs import saving

    started = time.perf_counter()
    for _ in saving.saved(records(count), name="benchmark"):
        pass
    print(f"stored {count:,} cycles at {count / (time.perf_counter() - started):,.0f} a second")
    client = Client(headers={"Authorization": "Bearer benchmark", "Host": "localhost"})
    for request in REQUESTS:
        seconds = []
        for _ in range(10):
            started = time.perf_counter()
            assert client.get(f"/api/{request}").status_code == 200
            seconds.append(time.perf_counter() - started)
        print(f"median {np.median(seconds) * 1e3:5.0f} ms, slowest {max(seconds) * 1e3:5.0f} ms  {request}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SCHEDSCOPE_HOME=home, SCHEDSCOPE_TOKEN="benchmark")
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
