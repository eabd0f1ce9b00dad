"""Real workers, one of which is killed."""

import os
import signal

import pytest

from tests.dashboard.builders import cluster
from tests.dashboard.workers.disturbing import children, upload
from tests.support.processes import wait_for


@pytest.mark.parametrize("mode", ["scaled"])
def test_a_comparison_shares_the_workers_and_outlives_them(serve):
    server = serve()
    upload(server, cluster(nodes=150, pods=600))
    variants = [{}, {"name": "same"}, {"percentage_of_nodes_to_score": 100}]
    path = f"/api/what-ifs/{server.api('/api/runs/1/compare', 'POST', {'variants': variants, 'seeds': 10})['id']}"
    wait_for(lambda: server.api(path)["jobs_done"], "the first job")
    for worker in children(server.workers[0].popen.pid):
        os.kill(worker, signal.SIGKILL)

    upload(server, cluster())
    wait_for(lambda: server.api("/api/runs/2")["status"] == "finished", "a new run")
    assert server.api("/api/cycles/20000000001/explanation")["sentence"]
    assert server.api(path)["status"] == "running"

    result = wait_for(lambda: server.api(path)["result"], "the report")
    assert server.api(path)["jobs_done"] == 30
    assert [each["ranges"]["scheduled"] for each in result["variants"]] == [[600, 600]] * 3
    assert result["variants"][1]["ranges"]["moved"] == [0, 0]
    assert "Traceback" not in server.workers[0].output()
