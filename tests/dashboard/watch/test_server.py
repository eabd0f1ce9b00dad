"""A live cluster through the commands that look once, and through the dashboard."""

import json
import subprocess

import pytest

from tests.dashboard.watch.support import all_cycles, bind
from tests.support.objects import node, pod, resource, running, write_list
from tests.support.processes import wait_for
from tests.support.programs import program


def schedscope(*arguments):
    done = subprocess.run([program("schedscope"), *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_commands_read_a_live_cluster_with_or_without_files(plane, shadow_kubeconfig, tmp_path):
    plane.load([node("n", cpu="2"), running(pod("there", cpu="1"), "n"), pod("big", cpu="3")])
    cluster = ("--kubeconfig", shadow_kubeconfig, "--context", "local")
    assert "Insufficient cpu" in schedscope("explain", *cluster, "--pod", "default/big")

    manifests = write_list(tmp_path / "new.json", [pod("first", cpu="1"), pod("second", cpu="1")])
    cycles = map(json.loads, schedscope("schedule", manifests, *cluster, "--output", "jsonl").splitlines())
    assert {cycle["pod"]: cycle["node"] for cycle in cycles} == {
        "default/big": None,
        "default/first": "n",
        "default/second": None,
    }


@pytest.mark.parametrize("mode", ["embedded"])
def test_a_watch_from_the_api_resumes_after_a_restart_and_misses_nothing(plane, shadow_kubeconfig, serve):
    plane.load([node("n"), pod("a")])
    server = serve(SCHEDSCOPE_KUBECONFIG=shadow_kubeconfig)
    assert server.api("/api/contexts")["items"] == [{"name": "local", "run": None}]
    assert server.api("/api/runs")["items"] == []
    run = server.api("/api/watches", "POST", {"context": "local"})["id"]
    for context, status in (("local", 409), ("elsewhere", 400)):
        assert server.request("POST", "/api/watches", json.dumps({"context": context}))[0] == status
    wait_for(lambda: all_cycles(server, run), "the pending pod's cycle", pause=0.3)

    server.web.stop()
    subject = {"kind": "Pod", "namespace": "default", "name": "a"}
    plane.create(resource("Event", "a.1", reason="TriggeredScaleUp", message="0->1", involvedObject=subject))
    bind(plane, "a", "n")
    server.web.start()
    wait_for(lambda: all_cycles(server, run)[1:], "the binding's cycle", pause=0.3)

    observed = [cycle["observed"] for cycle in all_cycles(server, run)]
    assert [(each["node"], each["approximate"]) for each in observed] == [(None, False), ("n", False)]
    wait_for(lambda: server.api(f"/api/runs/{run}/watch")["state"] == "connected", "the connection", pause=0.3)
    watch = server.api(f"/api/runs/{run}/watch")
    assert (watch["agreement"]["rate"], watch["forbidden"]) == (1, [])
    assert [(gap["reason"], gap["relisted"]) for gap in watch["gaps"]] == [("schedscope was not running.", False)]
    [event] = server.api(f"/api/runs/{run}/events?pod=default/a")["items"]
    assert (event["reason"], event["message"]) == ("TriggeredScaleUp", "0->1")
    assert server.api(f"/api/runs/{run}/waits")["overall"]["count"] == 1
