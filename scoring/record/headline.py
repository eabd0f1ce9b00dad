"""A cycle in a few words."""

from scoring.record.cycle import Cycle, Observed, Preemption, Record
from scoring.wording import counted, some_of


def total_of(record: Record, node: str) -> int | None:
    """None if the node was not feasible."""
    nodes = record.nodes
    if node not in nodes.roster:
        return None
    return next(iter(nodes.totals()[nodes.feasible == nodes.roster.index(node)].tolist()), None)


def rank_of(record: Record, node: str) -> int | None:
    """From 1; nodes with equal totals share a rank. None if the node was not feasible."""
    total = total_of(record, node)
    return None if total is None else int((record.nodes.totals() > total).sum()) + 1


def detail(record: Record) -> str:
    cycle, nodes = record
    if cycle.outcome == "incomplete":
        return " ".join(cycle.missing)
    if cycle.outcome != "error" and cycle.observed and cycle.observed.node:
        return _standing(record, cycle.observed.node) + _caveat(cycle.observed)
    if cycle.observed and cycle.observed.nominated:
        return f"the real scheduler {real_preemption(cycle.observed)}. In schedscope: {_opinion(cycle)}"
    if cycle.observed and cycle.observed.message and (cycle.preemption or cycle.observed.message != cycle.message):
        return f"the real scheduler said: {cycle.observed.message} In schedscope: {_opinion(cycle)}"
    if cycle.preemption:
        return f"evicts {_victims(cycle.preemption)}"
    if cycle.node is None:
        return cycle.message or ""
    if cycle.feasible == 1:
        return "the only feasible node"
    return _lead(record, cycle.node) if nodes.plugins and len(nodes.feasible) > 1 else ""


def real_preemption(observed: Observed) -> str:
    if observed.victims:
        return f"evicted {some_of(observed.victims)} from {observed.nominated}"
    return f"preempted on {observed.nominated}"


def _opinion(cycle: Cycle) -> str:
    if cycle.preemption:
        return f"it would evict {_victims(cycle.preemption)}"
    return f"it fits {cycle.node}" if cycle.node else cycle.message or ""


def _victims(preemption: Preemption) -> str:
    names = ", ".join(victim.pod for victim in preemption.victims)
    return f"{names or 'pods that the log does not name'} from {preemption.node}"


def _lead(record: Record, winner: str) -> str:
    nodes = record.nodes
    totals, (first, second) = nodes.totals(), nodes.ranking(winner)[:2]
    if tied := int((totals == totals[first]).sum()) - 1:
        return f"tied with {counted(tied, 'other')}"
    return f"beat {nodes.roster[nodes.feasible[second]]} by {totals[first] - totals[second]}"


def _caveat(observed: Observed) -> str:
    if observed.agreement == "sampled":
        return " (no disagreement: the real scheduler scores only a sample)"
    return " (approximate)" if observed.approximate else ""


def _standing(record: Record, node: str) -> str:
    """How the node that the pod is really on compares."""
    rank = rank_of(record, node)
    if rank is None:
        verdict = record.nodes.verdicts().get(node)
        return f"its node fails: {', '.join(verdict.reasons)}" if verdict else "its node is not in the input"
    best = "" if rank == 1 else f"; the best is {record.cycle.node}"
    return f"its node ranks {rank:,} of {record.cycle.feasible:,}{best}"
