"""kube-scheduler's decisions, as a library. What is listed here is what callers may rely on.

inputs = scoring.readers.read_inputs(["cluster.yaml"])
for cycle, nodes in scoring.Scheduler.start(inputs).cycles():
    print(cycle.pod, cycle.node, nodes.totals())
"""

from scoring.errors import InputError
from scoring.inputs import Inputs
from scoring.record.cycle import Cycle, Record, Settings
from scoring.record.nodes import NodeResults, Rejection
from scoring.scheduler.controls import Controls
from scoring.scheduler.options import Options
from scoring.scheduler.scheduler import Scheduler

__all__ = [
    "Controls",
    "Cycle",
    "InputError",
    "Inputs",
    "NodeResults",
    "Options",
    "Record",
    "Rejection",
    "Scheduler",
    "Settings",
]
