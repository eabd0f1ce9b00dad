"""Following kube-scheduler's log. This shares no code with the product, which it judges."""

import ast
import re

FLAGS = ("-v=2", "--vmodule=schedule_one=10,binder=4")

_MESSAGE = re.compile(r'^\w\d{4} [^\]]+\] "([^"]+)"')
_FIELD = re.compile(r' (\w+)=("(?:[^"\\]|\\.)*"|-?\d+)')


class SchedulerLog:
    """Each dict is keyed by `namespace/name`."""

    def __init__(self, path):
        self.refusals = {}  # for each cycle that failed: its message, and whether it was an error
        self.reserved = set()  # pods that were given a node and may still be waiting for volumes
        self.bindings = {}  # node, evaluated and feasible
        self.scorings = {}  # scores and totals
        self._path = path
        self._position = 0

    def catch_up(self):
        with self._path.open("rb") as log:
            log.seek(self._position)
            whole_lines, newline, _ = log.read().rpartition(b"\n")
        self._position += len(whole_lines) + len(newline)
        for line in whole_lines.decode().splitlines():
            if message := _MESSAGE.match(line):
                self._note(message[1], {name: ast.literal_eval(value) for name, value in _FIELD.findall(line)})
        return self

    def _note(self, message, fields):
        pod, node = fields.get("pod"), fields.get("node")
        match message:
            case "Unable to schedule pod; no fit; waiting":
                self.refusals.setdefault(pod, []).append({"message": fields["err"]})
            case "Error scheduling pod; retrying":
                self.refusals.setdefault(pod, []).append({"message": fields["err"], "outcome": "error"})
            case "AssumePodVolumes":
                self.reserved.add(pod)
            case "Plugin scored node for pod":
                self._scoring(pod)["scores"].setdefault(node, {})[fields["plugin"]] = fields["score"]
            case "Calculated node's final score for pod":
                self._scoring(pod)["totals"][node] = fields["score"]
            case "Successfully bound pod to node":
                counts = {"evaluated": fields["evaluatedNodes"], "feasible": fields["feasibleNodes"]}
                self.bindings[pod] = {"node": node, **counts}

    def _scoring(self, pod):
        return self.scorings.setdefault(pod, {"scores": {}, "totals": {}})
