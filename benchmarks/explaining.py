"""Time explanations through a real server, late in a long run on a large cluster.

The first one rebuilds the cluster from a checkpoint. The others are of cycles close to it, in both directions.
"""

import statistics
import tempfile
import time
from pathlib import Path

import click

from tests.agreement.scenarios.general import large
from tests.support.objects import pod, write_list
from tests.support.processes import wait_for
from tests.support.server import Server

STEPS = (1, 2, -1, -2, 50, -50, 100)
REFUSED = {
    "too large": pod("too-large", cpu="1000"),
    "a mistyped selector": pod("mistyped", cpu="1", nodeSelector={"kubernetes.io/os": "linxu"}),
}


@click.command(help=__doc__)
@click.option("--nodes", default=5000, show_default=True)
@click.option("--pods", default=9_900, show_default=True, help="Pending ones, on top of two running on each node.")
@click.option("--seed", default=1, show_default=True)
def main(nodes, pods, seed):
    scenario = large(seed, nodes, pods, templates=40)
    items = [*scenario.cluster, *scenario.pods, *REFUSED.values()]
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch), write_list(Path(scratch, "in.json"), items)) as server,
    ):
        wait_for(lambda: server.api("/api/runs")["items"][0]["status"] == "finished", "the run", seconds=600, pause=1)
        newest = server.api("/api/cycles?limit=1")["items"][0]
        running = sum(item["kind"] == "Pod" for item in scenario.cluster)
        click.echo(f"{nodes:,} nodes, {running:,} pods at the start, {newest['number']:,} cycles")
        late = newest["id"] - 200
        click.echo(f"first explanation: {timed(server, late):.0f} ms")
        nearby = [timed(server, late + step) for step in STEPS]
        click.echo(f"nearby: median {statistics.median(nearby):.0f} ms, slowest {max(nearby):.0f} ms")
        for cause, refused in REFUSED.items():
            cycle = server.api(f"/api/cycles?pod=default/{refused['metadata']['name']}")["items"][0]
            click.echo(f"nearby and refused, for {cause}: {timed(server, cycle['id']):.0f} ms")


def timed(server, cycle_id):
    began = time.perf_counter()
    found = server.api(f"/api/cycles/{cycle_id}/explanation")
    assert found["has_cluster"]
    assert not found["differs"]
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    main()
