"""Time a preempting cycle on a cluster of full nodes, in schedscope and in the real kube-scheduler, in one run.

kube-scheduler's figure is its own: the mean time of a PostFilter that finds victims, with its default parallelism. That
leaves out the filtering before it and the evictions, which are throttled so that they take little CPU from it.
schedscope's figure is what one more preemptor adds to the wall time of the whole process, which filters, preempts,
evicts the victims, runs the pod's second cycle and stores both.
"""

import click

from benchmarks import contestants
from tests.agreement.case import Scenario
from tests.agreement.scenarios.maker import Maker
from tests.agreement.scenarios.preemption import full_cluster, preemptor
from tests.support.controlplane import ControlPlane

_DURATION = "scheduler_framework_extension_point_duration_seconds"
_LABELS = '{extension_point="PostFilter",profile="default-scheduler",status="Success"}'


@click.command(help=__doc__)
@click.option("--nodes", default=5000, show_default=True)
@click.option("--pods", default=300, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(nodes, pods, seed):
    maker = Maker(seed)
    # Each needs more than half a node, so none fits in what another's evictions left over.
    preemptors = [preemptor(f"new-{index}", cores=maker.choice([5, 6, 7])) for index in range(pods)]
    scenario = Scenario(full_cluster(maker, nodes), preemptors)

    theirs = time_kube_scheduler(scenario)
    ours, summary = contestants.time_schedscope(scenario, config={})
    if summary["scheduled"] < pods:
        raise click.ClickException(f"only {summary['scheduled']} pods found victims: use more nodes or fewer pods")
    click.echo(f"{nodes:,} full nodes: kube-scheduler {theirs * 1e3:.2f} ms, ", nl=False)
    click.echo(f"schedscope {ours}: {theirs / ours.seconds:.1f}x")


def time_kube_scheduler(scenario):
    with ControlPlane() as plane:
        plane.load([*scenario.cluster, *scenario.pods])
        plane.start_scheduler(qps=50, burst=10)
        metrics = contestants.metrics_after(plane, len(scenario.pods), f"{_DURATION}_count{_LABELS}")
    return metrics[f"{_DURATION}_sum{_LABELS}"] / metrics[f"{_DURATION}_count{_LABELS}"]


if __name__ == "__main__":
    main()
