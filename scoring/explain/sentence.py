"""The answer, in a sentence or two."""

from scoring.explain import blockers, events, preemption, words
from scoring.explain.margins import Margins
from scoring.explain.results import Culprit, Explanation
from scoring.explain.scene import Scene
from scoring.record.cycle import Observed
from scoring.record.headline import real_preemption


def sentence(found: Explanation, margins: Margins, scene: Scene | None) -> str:
    answer = _answer(found, margins, scene)
    if found.outcome == "gated" and scene:
        gates = [gate.name for gate in scene.attempt.spec.scheduling_gates]
        return (
            f"The scheduler won't look at this pod until its scheduling {words.agree(len(gates), 'gate', 'gates')} "
            f"{words.listed(gates)} {words.agree(len(gates), 'is', 'are')} removed. If that happened now: {answer}"
        )
    observed = margins.cycle.observed
    if observed and not observed.original and scene and scene.attempt.pod.pod.status.phase == "Pending":
        return (
            "The pod is Pending but already has a node, so the scheduler is done with it: see the kubelet's events, "
            f"on its images and volumes for instance. {answer}"
        )
    return answer


def _answer(found: Explanation, margins: Margins, scene: Scene | None) -> str:
    cycle = margins.cycle
    if cycle.outcome == "incomplete":
        return f"schedscope can't tell where this pod would go. {' '.join(cycle.missing)}"
    if cycle.outcome == "error":
        return f"The cycle ended in an error, so nothing was decided. {cycle.message or ''}".rstrip()
    if cycle.observed and cycle.observed.node:
        return _placed_in_reality(cycle.observed, found, margins)
    decision = _decision(found, margins, scene)
    if cycle.observed and cycle.observed.nominated:
        return f"The real scheduler {real_preemption(cycle.observed)}. In schedscope's scoring: {decision}"
    if cycle.observed and cycle.observed.message and cycle.preemption:
        return f"The real scheduler refused this pod. In schedscope's scoring: {decision}"
    if cycle.observed and cycle.observed.message and cycle.node:
        return f"The real scheduler refused this pod, but schedscope finds room for it. {decision}"
    return decision


def _decision(found: Explanation, margins: Margins, scene: Scene | None) -> str:
    cycle = margins.cycle
    if cycle.preemption:
        return preemption.chosen(cycle.preemption, knows_priorities=cycle.source != "log")
    if cycle.node:
        return _placed(cycle.node, found, margins, scene)
    cause = _cause(found.culprits[0], scene) if scene and found.culprits else _refusal(found)
    if autoscaling := events.autoscaling(found.events):
        return f"{autoscaling} No existing node fits. {cause}"
    return f"No node fits. {cause}"


def _cause(culprit: Culprit, scene: Scene) -> str:
    """Which nodes are meant for the pod, what blocks the nearest of them, and in brief what blocks the rest."""
    if waiting := preemption.waiting(scene):
        return waiting
    confiner = blockers.confiner(scene)
    confinement = scene.explainer(confiner).confinement() if confiner else ""
    told = words.sentences(confinement, culprit.text, preemption.why_not(scene))
    return words.sentences(told, blockers.other_causes(scene, [culprit.plugin, confiner or culprit.plugin], told))


def _refusal(found: Explanation) -> str:
    if found.has_cluster and not found.node_count:
        return "The cluster has no nodes."
    if not found.funnel:
        return (
            "The log has only kube-scheduler's own summary. "
            "For the culprit and a fix, run `schedscope explain` on a snapshot of the cluster."
        )
    reasons = [f"{len(reason.nodes):,} {reason.text}" for stage in found.funnel for reason in stage.reasons]
    return f"{words.listed(reasons)}."


def _placed(node: str, found: Explanation, margins: Margins, scene: Scene | None) -> str:
    cycle = margins.cycle
    if scene and scene.attempt.pod.pod.status.nominated_node_name == node:
        return f"The pod was nominated to {node} by an earlier preemption. It had room, so no other node was looked at."
    if cycle.feasible == 1 and found.unsampled and cycle.source == "engine":
        return f"{node} was the first node that fit, and the scheduler looked no further."
    if cycle.feasible == 1:
        others = max(cycle.evaluated, int(margins.nodes.visited.sum())) - 1
        rest = f": {words.agree(others, 'the other was', f'the other {others:,} were')} rejected" if others else ""
        why = found.culprits[0].text if found.culprits else ""
        return words.sentences(f"{node} was the only feasible node{rest}, so nothing was scored.", why)
    if margins.winner is None or (runner_up := margins.runner_up) is None:
        among = f" among {cycle.feasible:,} feasible nodes" if cycle.feasible else ""
        return f"{node} was chosen{among}. The log has no scores to compare for this cycle."
    text = margins.versus(runner_up)
    if tied := int((margins.totals == margins.totals[margins.winner]).sum()) - 1:
        by_order = scene is not None and scene.attempt.cluster.release.ties_follow_heap_order
        how = "the tie went by the nodes' order" if by_order else "ties are broken at random"
        if tied > 1:
            text = f"{node} tied with {tied:,} other nodes at {margins.totals[margins.winner]:,}."
        text += f" Any of them could have won, as {how}." if tied > 1 else f" Either could have won, as {how}."
    if found.unsampled and cycle.source == "engine":
        text += (
            f" This was a sample: the scheduler stopped at {cycle.feasible:,} feasible nodes, "
            f"and never looked at the other {found.unsampled:,}."
        )
    return text


def _placed_in_reality(observed: Observed, found: Explanation, margins: Margins) -> str:
    node, report = observed.node or "", found.compared
    fact = f"The real scheduler chose {node}" if observed.original else f"The pod runs on {node}"
    when = "in schedscope's scoring" if observed.original else "today"
    position = margins.positions.get(node)
    if position is None:
        against = report.blockers if report and report.node == node else []
        why = f" {against[0].text}" if against else ""
        is_known = node in margins.nodes.roster
        return f"{fact}, which fails a filter {when}.{why}" if is_known else f"{fact}, which is not in the input."
    if not margins.is_scored:
        return f"{fact}, which is the only feasible node {when}."
    rank, count = margins.rank(position), len(margins.names)
    if rank > 1:
        return f"{fact}, which ranks {rank:,} of {count:,} {when}. {margins.versus(position)}"
    if tied := int((margins.totals == margins.totals[position]).sum()) - 1:
        return f"{fact}, which ties for first place {when}, with {words.count(tied, 'other node')}."
    assert margins.runner_up is not None
    return f"{fact}, which is also the best node {when}. {margins.versus(margins.runner_up)}"
