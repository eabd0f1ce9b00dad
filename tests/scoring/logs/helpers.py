"""Builders for log lines in kube-scheduler's forms, and a short way to read them."""

import gzip
import io
from datetime import UTC, datetime

from scoring.logs import read_logs
from scoring.readers.streams import Stream
from tests.support.programs import ROOT

SAMPLES = ROOT / "tests" / "samples"
NOW = datetime(2027, 1, 2, 12, tzinfo=UTC).timestamp()


def unzipped(path):
    return gzip.decompress(path.read_bytes()).decode()


def sample():
    return unzipped(SAMPLES / "scheduler-text.log.gz")


def stream(content, name="scheduler.log"):
    data = content if isinstance(content, bytes) else content.encode()
    return Stream(name, io.BufferedReader(io.BytesIO(data)), named=True)


def batches(*files, **options):
    return list(read_logs(map(stream, files), **{"now": NOW} | options))


def read(*files, **options):
    return [record for batch in batches(*files, **options) for record in batch.records]


def findings(*files, **options):
    return batches(*files, **options)[-1].findings


def scores(record):
    """By node, then by plugin."""
    nodes = record.nodes
    if not nodes.plugins:
        return {}
    columns = zip(nodes.feasible, nodes.weighted().T.tolist(), strict=True)
    return {nodes.roster[index]: dict(zip(nodes.plugins, column, strict=True)) for index, column in columns}


def essence(record):
    """What must not depend on the form of the log."""
    cycle = record.cycle
    return cycle.pod, cycle.outcome, cycle.node, cycle.message, cycle.evaluated, cycle.feasible, scores(record)


def outcomes(records):
    return [(cycle.pod, cycle.outcome, cycle.node) for cycle, _ in records]


def line(text, second=0, day="0102", minute="09:00"):
    return f"I{day} {minute}:{second:09.6f}       1 schedule_one.go:1] {text}\n"


def start(pod, second=0, **when):
    return line(f'"Attempting to schedule pod" pod="{pod}"', second, **when)


def scored(pod, by_node, second=0, **when):
    plugin_lines = [
        f'"Plugin scored node for pod" pod="{pod}" plugin="{plugin}" node="{node}" score={score}'
        for node, row in by_node.items()
        for plugin, score in row.items()
    ]
    total_lines = [
        f'"Calculated node\'s final score for pod" pod="{pod}" node="{node}" score={sum(row.values())}'
        for node, row in by_node.items()
    ]
    return "".join(line(text, second, **when) for text in plugin_lines + total_lines)


def bound(pod, node, second=0, evaluated=2, feasible=2, **when):
    counts = f"evaluatedNodes={evaluated} feasibleNodes={feasible}"
    return line(f'"Successfully bound pod to node" pod="{pod}" node="{node}" {counts}', second, **when)


def refused(pod, second=0, message="0/2 nodes are available: 2 Insufficient cpu.", **when):
    return line(f'"Unable to schedule pod; no fit; waiting" pod="{pod}" err="{message}"', second, **when)
