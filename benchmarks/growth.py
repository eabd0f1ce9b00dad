"""How `schedscope schedule --save` grows with ten times the nodes, or ten times the pods.

The workload is the race's mixed one. Time is the CPU of the whole command, and memory is its largest process's peak.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.agreement.scenarios.general import large
from tests.support.objects import write_list
from tests.support.programs import program
from tests.support.server import clean_environment

SIZES = ((5000, 5000), (50_000, 5000), (5000, 50_000))

# A child starts with its parent's peak on record, so a small process stands between this one and the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:,.0f} MiB")
"""


def measure(nodes, pods):
    scenario = large(1, nodes, pods, templates=40)
    with tempfile.TemporaryDirectory() as scratch:
        cluster = write_list(Path(scratch, "cluster.json"), [*scenario.cluster, *scenario.pods])
        command = [program("schedscope"), "schedule", cluster, "--save", "--output=summary"]
        environment = clean_environment(SCHEDSCOPE_HOME=scratch)
        return subprocess.check_output([sys.executable, "-c", _MEASURE, *command], env=environment, text=True).strip()


if __name__ == "__main__":
    for nodes, pods in SIZES:
        print(f"{nodes:6,} nodes, {2 * nodes:7,} running, {pods:6,} pending: {measure(nodes, pods)}", flush=True)
