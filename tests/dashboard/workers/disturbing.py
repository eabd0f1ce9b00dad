"""A run that is long enough to be disturbed, and what it must come to all the same."""

import functools
import json
import subprocess

import scoring
from tests.dashboard.builders import cluster
from tests.support.objects import inputs
from tests.support.processes import wait_for

PODS = 8000


@functools.cache
def long_run():
    return cluster(nodes=150, pods=PODS)


@functools.cache
def undisturbed():
    scheduler = scoring.Scheduler.start(inputs(*long_run()))
    return [(cycle.number, cycle.pod, cycle.node) for cycle, _ in scheduler.cycles()]


def children(pid):
    return [int(child) for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()]


def try_upload(server, items):
    content = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    return server.post_file("/api/runs", "files", content.encode())


def upload(server, items):
    status, text = try_upload(server, items)
    assert status == 201, text
    return json.loads(text)["id"]


def wait_until_under_way(server, run_id):
    cycles = wait_for(lambda: server.api(f"/api/runs/{run_id}")["cycles"], "the first cycles", pause=0.02)
    assert cycles < PODS, "the run was over before it could be disturbed"


def wait_until_finished(server, run_id):
    def is_finished():
        status, text = server.request("GET", f"/api/runs/{run_id}")
        assert '"status":"failed"' not in text
        return status == 200 and json.loads(text)["status"] == "finished"

    wait_for(is_finished, f"run {run_id} to finish", seconds=180, pause=0.25)


def assert_ends_undisturbed(server, run_id):
    """With the same decisions, and with each cycle stored and charted once."""
    wait_until_finished(server, run_id)
    found, cursor = [], "0"
    while cursor:
        page = server.api(f"/api/cycles?run={run_id}&sort=oldest&limit=500&cursor={cursor}")
        found += [(item["number"], item["pod"], item["node"]) for item in page["items"]]
        cursor = page["next"]
    assert found == undisturbed()
    assert server.api(f"/api/runs/{run_id}/latency")["series"][0]["overall"]["count"] == PODS
