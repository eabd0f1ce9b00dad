"""The opening for a pod that no node takes."""

from scoring.arrays import Mask
from scoring.explain import blockers, preemption, words
from scoring.explain.explainer import SET_ASIDE
from scoring.explain.results import Explanation
from scoring.explain.scene import Scene


def cause(scene: Scene, plugin: str) -> tuple[str, str]:
    """In brief and in full: which nodes are meant for the pod, and why `plugin` rejects the nearest of them."""
    if waiting := preemption.waiting(scene):
        return waiting, ""
    explainer, confiner = scene.explainer(plugin), blockers.confiner(scene)
    confinement = scene.explainer(confiner).confinement() if confiner else None
    findings = [confinement, explainer.findings[0]] if confinement else explainer.findings[:1]
    others = blockers.other_causes(scene, [plugin, confiner or plugin])
    brief = words.sentences(*(finding.headline for finding in findings))
    if explainer.confines and not scene.rejected_by[plugin].all():  # a rule that leaves some nodes is half of the cause
        nouns = words.listed(_noun(scene, name) for name in others)
        brief += f" The nodes that remain are ruled out by {nouns}." if others else " No node meets both."
    told = words.sentences(*(finding.text for finding in findings), preemption.why_not(scene))
    return brief, words.sentences(told, _also(scene, others, told))


def without_a_culprit(found: Explanation) -> tuple[str, str]:
    if found.has_cluster and not found.node_count:
        return "The cluster has no nodes.", ""
    if not found.funnel:
        advice = "For the culprit and a fix, run `schedscope explain` on a snapshot of the cluster."
        return "The log has only kube-scheduler's own summary.", advice
    reasons = [f"{len(reason.nodes):,} {reason.text}" for stage in found.funnel for reason in stage.reasons]
    return f"{words.listed(reasons)}.", ""


def _also(scene: Scene, others: dict[str, Mask], told: str) -> str:
    """The causes not yet told. Empty if it is just that some nodes are set aside."""
    is_close = any((scene.distances[nodes] < SET_ASIDE).any() for nodes in others.values())
    causes = []
    for name, nodes in others.items():
        if scene.obstacles(int(scene.nearest_first(nodes)[0])) not in told:
            where = scene.explainer(name).named(nodes) if nodes.sum() < words.FEW else words.count(nodes.sum(), "node")
            causes.append(f"{_noun(scene, name)} ({where})")
    return f"Also in the way: {words.listed(causes)}." if len(causes) > 1 or (causes and is_close) else ""


def _noun(scene: Scene, plugin: str) -> str:
    return scene.explainer(plugin).noun or plugin
