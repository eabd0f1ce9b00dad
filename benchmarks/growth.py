"""How `schedscope schedule --save` grows with ten times the nodes, or ten times the pods.

Name some of the workloads, or none for all. Time is the CPU of the whole command, and memory is its largest process's
peak. The Deployments are also taken to ten times the size that Kubernetes supports.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.contestants import as_exported
from benchmarks.workloads import WORKLOADS
from tests.support.objects import write_list
from tests.support.programs import program
from tests.support.server import clean_environment

SIZES = ((500, 500), (5000, 500), (5000, 5000))
OVERSIZES = ((50_000, 5000), (5000, 50_000))

# A child starts with its parent's peak on record, so a small process stands between this one and the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:,.0f} MiB")
"""


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
def main(names):
    for name in names or WORKLOADS:
        click.echo(name)
        for nodes, pods in SIZES + OVERSIZES * (name == "deployments"):
            click.echo(f"  {nodes:6,} nodes, {pods:6,} pending: {measure(WORKLOADS[name](nodes, pods))}")


def measure(objects):
    with tempfile.TemporaryDirectory() as scratch:
        cluster = write_list(Path(scratch, "cluster.json"), map(as_exported, objects))
        command = [program("schedscope"), "schedule", cluster, "--save", "--output=summary"]
        environment = clean_environment(SCHEDSCOPE_HOME=scratch)
        printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], env=environment, text=True)
    summary, cost = printed.splitlines()
    return "{}; {cycles:,} cycles, {scheduled:,} pods placed".format(cost, **json.loads(summary))


if __name__ == "__main__":
    main()
