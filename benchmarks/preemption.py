"""Time a preempting cycle on a cluster of full nodes, in schedscope and in the real kube-scheduler, in one run.

kube-scheduler's figure is its own: the mean time of a PostFilter that finds victims, with its default parallelism. That
leaves out the filtering before it and the evictions, which are throttled so that they take little CPU from it.
schedscope's figure is what one more preemptor adds to the wall time of the whole process, which filters, preempts,
evicts the victims, runs the pod's second cycle and stores both.

With --futile no eviction helps, so both try every node for every pod.
"""

import click

from benchmarks import contestants
from tests.agreement.case import Scenario
from tests.agreement.scenarios.maker import Maker, node_name
from tests.agreement.scenarios.preemption import full_cluster, preemptor
from tests.support.controlplane import ControlPlane
from tests.support.objects import running

_DURATION = "scheduler_framework_extension_point_duration_seconds"


@click.command(help=__doc__)
@click.option("--nodes", default=5000, show_default=True)
@click.option("--pods", default=300, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--futile", is_flag=True)
def main(nodes, pods, seed, futile):
    maker = Maker(seed)
    cluster = full_cluster(maker, nodes)
    if futile:  # a peer on each node, and pods that need all of one
        cluster += [running(preemptor(f"peer-{index}", cores=1), node_name(index)) for index in range(nodes)]
    # Each needs more than half a node, so none fits in what another's evictions left over.
    sizes = [8] if futile else [5, 6, 7]
    scenario = Scenario(cluster, [preemptor(f"new-{index}", cores=maker.choice(sizes)) for index in range(pods)])

    theirs = time_kube_scheduler(scenario, "Unschedulable" if futile else "Success")
    ours, summary = contestants.time_schedscope(scenario, config={})
    if summary["scheduled"] < pods and not futile:
        raise click.ClickException(f"only {summary['scheduled']} pods found victims: use more nodes or fewer pods")
    click.echo(f"{nodes:,} full nodes: kube-scheduler {theirs * 1e3:.2f} ms, ", nl=False)
    click.echo(f"schedscope {ours}: {theirs / ours.seconds:.1f}x")


def time_kube_scheduler(scenario, status):
    labels = f'{{extension_point="PostFilter",profile="default-scheduler",status="{status}"}}'
    with ControlPlane() as plane:
        plane.load([*scenario.cluster, *scenario.pods])
        plane.start_scheduler(qps=50, burst=10)
        metrics = contestants.metrics_after(plane, len(scenario.pods), f"{_DURATION}_count{labels}")
    return metrics[f"{_DURATION}_sum{labels}"] / metrics[f"{_DURATION}_count{labels}"]


if __name__ == "__main__":
    main()
