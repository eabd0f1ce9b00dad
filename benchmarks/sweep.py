"""Time a sweep of 20 variants of 2,000 pods on 1,000 nodes, with one worker and with two.

    python -m benchmarks.sweep [SEEDS]

It starts Postgres, Redis and `schedscope serve`, and asks through the API. Each worker has `--concurrency 1`. The time
runs from the request to the finished report.
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from scoring.objects.node import ZONE
from tests.support.objects import PREFERRED, node, owned_by, pod, write_list
from tests.support.processes import wait_for
from tests.support.server import Server
from tests.support.services import Postgres, Redis

NODES, PODS, WORKLOADS = 1000, 2000, 40
PLUGINS = ["TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"]


def cluster():
    chance = random.Random(1)
    sizes = [("4", "16Gi"), ("8", "32Gi"), ("16", "64Gi")]
    for index in range(NODES):
        labels = {ZONE: f"zone-{index % 3}", "disk": chance.choice(["ssd", "hdd"])}
        yield node(f"node-{index:04}", *chance.choice(sizes), labels=labels)
    specs = [_spec(index, chance) for index in range(WORKLOADS)]
    for index in range(PODS):
        app = chance.randrange(WORKLOADS)
        yield owned_by(
            pod(f"app-{app}-{index}", labels={"app": f"app-{app}"}, **specs[app]), "ReplicaSet", f"app-{app}"
        )


def _spec(index, chance):
    """A quarter each: plain, spread over zones, fond of fast disks, and shy of its own kind."""
    own = {"labelSelector": {"matchLabels": {"app": f"app-{index}"}}, "topologyKey": ZONE}
    fast = {"matchExpressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}]}
    wishes = [
        {},
        {"topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway", **own}]},
        {"affinity": {"nodeAffinity": {PREFERRED: [{"weight": 50, "preference": fast}]}}},
        {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 50, "podAffinityTerm": own}]}}},
    ]
    requests = {"cpu": chance.choice(["250m", "500m", "1", "2"]), "memory": chance.choice(["512Mi", "2Gi", "4Gi"])}
    return requests | wishes[index % 4]


def variants():
    samples = [{"percentage_of_nodes_to_score": percent} for percent in (10, 15, 20, 25, 30, 40, 50, 75, 100)]
    return [{}, *samples, *({"weights": {name: weight}} for name in PLUGINS for weight in (0, 10))]


def timed_sweep(server, seeds):
    started = time.perf_counter()
    what_if = server.api("/api/runs/1/compare", "POST", {"variants": variants(), "seeds": seeds})

    def ended():
        latest = server.api(f"/api/what-ifs/{what_if['id']}")
        return latest if latest["finished_at"] else None

    what_if = wait_for(ended, "the sweep", seconds=900, pause=0.25)
    if what_if["status"] != "finished":
        raise SystemExit(what_if["error"])
    if any(each["scheduled"] != PODS for each in what_if["result"]["variants"]):
        raise SystemExit("A variant left pods out")
    return time.perf_counter() - started


def main(seeds):
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres, Redis() as redis:
        folder, settings = Path(scratch), {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url()}
        with Server(folder, write_list(folder / "cluster.json", list(cluster())), **settings) as server:
            wait_for(lambda: server.api("/api/runs/1")["status"] == "finished", "the run")
            server.workers[0].stop()
            print(f"{len(variants())} variants × {seeds} seeds of {PODS:,} pods on {NODES:,} nodes")
            times = []
            for label in ("one worker", "two workers"):
                worker = server.start_worker("--concurrency", 1)
                worker.wait_until(lambda worker=worker: "ready" in worker.output())
                times.append(timed_sweep(server, seeds))
                print(f"{label}: {times[-1]:.1f} s", flush=True)
    print(f"speed-up: {times[0] / times[1]:.2f}×")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
