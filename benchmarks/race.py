"""Time schedscope beside the real kube-scheduler on one cluster, in one run.

kube-scheduler's figure is its own scheduling_algorithm_duration_seconds: filter and score only, with its default
parallelism, recording nothing, and with binding throttled so that the API server takes no CPU from it.
schedscope's figure is what one more pod adds to the wall time of the whole process, which reads the pod, schedules it
and stores every node's scores.
"""

import sys

import click

from benchmarks import contestants
from tests.agreement.scenarios.general import large
from tests.support.controlplane import ControlPlane

WORKLOADS = {
    "plain": {"templates": 40, "features": frozenset()},  # requests only
    "mixed": {"templates": 40},  # taints, affinity, spread: replicas of 40 Deployments, shuffled
    "diverse": {"templates": 2000},  # the same features, with few pods alike
}
SAMPLINGS = {"adaptive": {"percentageOfNodesToScore": 0}, "all nodes": {"percentageOfNodesToScore": 100}}
_ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds"


@click.command(help=__doc__)
@click.argument("workloads", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--nodes", default=5000, show_default=True)
@click.option("--pods", default=5000, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--logging", is_flag=True, help="Also time kube-scheduler while it logs every score.")
@click.option("--at-least", default=0.0, metavar="RATIO", help="Exit 1 if any ratio is lower.")
def main(workloads, nodes, pods, seed, logging, at_least):
    ratios = []
    for workload in workloads or WORKLOADS:
        ratios += race(workload, large(seed, nodes, pods, **WORKLOADS[workload]), logging)
    click.echo(f"lowest ratio {min(ratios):.1f}x")
    sys.exit(min(ratios) < at_least)


def race(workload, scenario, logging):
    """Print a line for each sampling, and yield its ratio."""
    with ControlPlane() as plane:
        # Start times matter only to preemption, and each takes a second request to load.
        plane.load([item | {"status": None} if item["kind"] == "Pod" else item for item in scenario.cluster])
        plane.load(scenario.pods)
        theirs = {name: time_kube_scheduler(plane, scenario.pods, config) for name, config in SAMPLINGS.items()}
        if logging:
            cost = time_kube_scheduler(plane, scenario.pods, SAMPLINGS["adaptive"], "--vmodule=schedule_one=10")
            click.echo(f"{workload:8} adaptive  kube-scheduler logging its scores {cost}")
    for name, config in SAMPLINGS.items():
        ours, _ = contestants.time_schedscope(scenario, config)
        ratio = theirs[name].seconds / ours.seconds
        click.echo(f"{workload:8} {name:9} kube-scheduler {theirs[name].seconds * 1e3:.2f} ms, ", nl=False)
        click.echo(f"schedscope {ours}: {ratio:.1f}x")
        yield ratio


def time_kube_scheduler(plane, pods, config, *flags):
    """Return the cost of a cycle, and leave every pod pending again."""
    log = plane.start_scheduler(config, *flags, qps=0.01, burst=60)
    metrics = contestants.metrics_after(plane, len(pods), f"{_ALGORITHM}_count")
    plane.stop_scheduler()
    bound = {item["metadata"]["name"] for item in plane.list("Pod") if "nodeName" in item["spec"]}
    for pod in pods:
        if pod["metadata"]["name"] in bound:
            plane.delete(pod)
            plane.create(pod)
    cycles = metrics[f"{_ALGORITHM}_count"]
    return contestants.Cost(metrics[f"{_ALGORITHM}_sum"] / cycles, log.stat().st_size / cycles)


if __name__ == "__main__":
    main()
