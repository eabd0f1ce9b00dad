"""How well a shadow follows a cluster.

    python -m benchmarks.watching [burst] [large] [churn]

- burst: 1,000 pods at once on 50 nodes, against the real kube-scheduler. How many cycles agree?
- large: 2,000 pods on 5,000 nodes, stored. How far behind kube-scheduler does the watch finish, and at what CPU cost?
- churn: a scripted API server replaces pods and nodes without end. Does memory stay flat?
"""

import os
import random
import sys
import tempfile
import time
from pathlib import Path

from tests.dashboard.watch import scripted, support
from tests.support.controlplane import ControlPlane
from tests.support.objects import node, pod, running
from tests.support.processes import wait_for

_CHURN_ROUNDS, _PODS_A_ROUND = 6, 10_000


def burst(folder):
    _race(folder, nodes=50, pods=1000, with_backlog=False)


def large(folder):
    _race(folder, nodes=5000, pods=2000, with_backlog=True)


def _race(folder, nodes, pods, *, with_backlog):
    """A backlog makes kube-scheduler run at full speed, but in the order of its listing, which a shadow can't know."""
    dice = random.Random(1)
    with ControlPlane() as plane:
        support.create_at_once(plane, [node(f"n{index}", cpu=dice.choice(["16", "32"])) for index in range(nodes)])
        with support.WatchCommand(folder, plane.kubeconfig, "--save", "--output", "table") as watch:
            asked = [pod(f"p{index}", cpu=f"{dice.randint(1, 6)}00m", memory="512Mi") for index in range(pods)]
            support.create_at_once(plane, asked if with_backlog else [])
            spent = _cpu_seconds(watch)
            log = plane.start_scheduler(None, "-v=2", qps=5000, burst=5000)
            began = time.monotonic()
            support.create_at_once(plane, [] if with_backlog else asked)
            wait_for(lambda: log.read_text().count("Successfully bound") >= pods, "the bindings", 600)
            bound = time.monotonic()
            wait_for(lambda: watch.output().count("\ndefault/p") >= pods, "the cycles", 600)
            behind, spent = time.monotonic() - bound, _cpu_seconds(watch) - spent
            real = _cpu_seconds(plane._scheduler)
    print(f"{pods:,} pods on {nodes:,} nodes: kube-scheduler bound {pods / (bound - began):,.0f} a second")
    print(f"  the watch finished {behind:.1f} s later, with {watch.output().count('default/p'):,} cycles")
    print(f"  CPU: the watch {spent:.1f} s, kube-scheduler {real:.1f} s (with its start)")
    print(f"  {watch.output().count('its node ranks 1 of'):,} ranked first. {watch.output().splitlines()[-1]}")


def churn(folder):
    with scripted.ScriptedServer(folder) as server:
        server.lists["nodes"].append(scripted.page(*(node(f"n{index}") for index in range(200))))
        with support.WatchCommand(folder, server.kubeconfig, "--save", "--output", "table") as watch:
            for done in range(0, _CHURN_ROUNDS * _PODS_A_ROUND, _PODS_A_ROUND):
                numbers = range(done, done + _PODS_A_ROUND)
                server.watches["nodes"].append((200, _node_churn(numbers)))
                server.watches["pods"].append((200, _pod_churn(numbers)))
                wait_for(lambda: f"default/p{numbers[-1]} " in watch.output(), "a round", 600, pause=0.5)  # noqa: B023
                resident = int(Path(f"/proc/{watch.popen.pid}/statm").read_text().split()[1]) * os.sysconf(
                    "SC_PAGESIZE"
                )
                print(f"after {numbers.stop:,} pods and {numbers.stop // 50:,} nodes: {resident / 2**20:.0f} MiB")


def _pod_churn(numbers):
    """Every pod has labels and requests of its own, which is the worst for caches."""
    for number in numbers:
        item = pod(f"p{number}", labels={"job": str(number)}, cpu="10m", memory=str(10**6 + number))
        yield scripted.line("ADDED", item, 10 * number + 2)
        yield scripted.line("MODIFIED", running(item, f"n{number // 50 + 100}"), 10 * number + 3)
        yield scripted.line("DELETED", pod(f"p{number - 1000}"), 10 * number + 4)


def _node_churn(numbers):
    for number in numbers[::50]:
        yield scripted.line("ADDED", node(f"n{number // 50 + 200}"), 10 * number + 5)
        yield scripted.line("DELETED", node(f"n{number // 50}"), 10 * number + 6)


def _cpu_seconds(process):
    fields = Path(f"/proc/{process.popen.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (burst, large, churn)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
