"""Real servers and workers, in both modes."""

import json
import os
import signal
import subprocess

import pytest
from websockets.sync.client import connect

import scoring
from tests.dashboard.builders import cluster
from tests.support.objects import inputs, write_list
from tests.support.processes import wait_for
from tests.support.server import Server
from tests.support.services import Postgres, Redis

PODS = 12_000


@pytest.fixture(scope="module")
def items():
    return cluster(nodes=150, pods=PODS)


@pytest.fixture(scope="module")
def undisturbed(items):
    return [(cycle.number, cycle.pod, cycle.node) for cycle, _ in scoring.Scheduler.start(inputs(*items)).cycles()]


def children(pid):
    return [int(child) for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()]


def upload(server, items):
    content = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    body = f'--b\r\nContent-Disposition: form-data; name="files"; filename="c.json"\r\n\r\n{content}\r\n--b--\r\n'
    assert server.request("POST", "/api/runs", body, {"Content-Type": "multipart/form-data; boundary=b"})[0] == 201


def stored_placements(server):
    found, cursor = [], "0"
    while cursor:
        page = server.api(f"/api/cycles?sort=oldest&limit=500&cursor={cursor}")
        found += [(item["number"], item["pod"], item["node"]) for item in page["items"]]
        cursor = page["next"]
    return found


def test_a_run_outlives_its_killed_worker_with_each_cycle_once(serve, mode, tmp_path, items, undisturbed):
    server = serve(write_list(tmp_path / "cluster.json", items))
    supervisor = children(server.web.popen.pid)[0] if mode == "embedded" else server.workers[0].popen.pid
    headers = {"Authorization": f"Bearer {server.token}"}
    with connect(f"ws://127.0.0.1:{server.port}/ws/runs/1", additional_headers=headers, proxy=None) as stream:
        cursor = 0
        while cursor < PODS:
            message = json.loads(stream.recv(60))
            if message["type"] != "cycles":
                continue
            if cursor == 0:
                for worker in children(supervisor):
                    os.kill(worker, signal.SIGKILL)
            assert message["items"][0]["number"] == cursor + message["skipped"] + 1
            cursor = message["cursor"]

    wait_for(lambda: server.api("/api/runs/1")["status"] == "finished", "the run to finish")
    assert "lost its worker" in (server.web if mode == "embedded" else server.workers[0]).output()
    assert stored_placements(server) == undisturbed
    assert server.api("/api/runs/1/latency")["series"][0]["overall"]["count"] == PODS


def test_a_control_reaches_the_demo_and_a_new_run_starts_beside_it(serve, mode):
    server = serve("--demo")
    log = server.web if mode == "embedded" else server.workers[0]
    wait_for(lambda: server.api("/api/cycles")["items"], "the demo's first cycles")
    assert server.request("PUT", "/debug/flags/s", "3") == (200, "successfully set debugTopNScores to 3\n")
    wait_for(lambda: "Top3 scores for Pod" in log.output(), "the table in the worker's log")

    upload(server, cluster())
    wait_for(lambda: server.api("/api/runs/2")["status"] == "finished", "the upload's run")
    assert server.api("/api/runs/1")["status"] == "running"
    assert "Traceback" not in server.web.output() + log.output()


def test_runs_outlive_a_restart_of_postgres_and_of_redis(tmp_path, items, undisturbed):
    with (
        Postgres() as postgres,
        Redis() as redis,
        Server(tmp_path, DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url()) as server,
    ):
        upload(server, items)
        wait_for(lambda: server.api("/api/runs/1")["cycles"], "the first cycles")
        postgres.stop()
        postgres.start()
        server.wait_until_healthy()
        redis.stop()
        upload(server, cluster(pods=0))
        redis.start()
        wait_for(lambda: {run["status"] for run in server.api("/api/runs")["items"]} == {"finished"}, "both runs", 120)
        assert stored_placements(server) == undisturbed
