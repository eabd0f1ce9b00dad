"""One node's part in a cycle: how it scored and why, or what kept the pod off it."""

from scoring.explain import fixes, preemption, words
from scoring.explain.margins import Margins
from scoring.explain.results import Blocker, NodeReport, Standing, Working
from scoring.explain.scene import Scene
from scoring.record.nodes import NodeResults


def report_on(name: str, margins: Margins, scene: Scene | None) -> NodeReport:
    nodes = margins.nodes
    if name in margins.positions:
        return _feasible(name, margins, scene)
    if name not in nodes.roster:
        if margins.cycle.source == "log":
            return NodeReport(name, "unknown", f"The log says nothing about {name} in this cycle.")
        meant = words.closest(name, nodes.roster)
        return NodeReport(name, "unknown", f"The cluster had no node {name}.{f' Was {meant} meant?' if meant else ''}")
    node = nodes.roster.index(name)
    if any(rejection.nodes[node] for rejection in nodes.rejections):
        return _rejected(node, nodes, scene)
    return _unsampled(name, margins, scene)


def workings(scene: Scene, name: str, margins: Margins) -> list[Working]:
    """Empty if the scene didn't score the node."""
    nodes, node = scene.nodes, scene.attempt.nodes.index.get(name, -1)
    position = int(nodes.feasible.searchsorted(node))
    if node not in nodes.feasible[position : position + 1]:
        return []
    stored = margins.weighted[:, margins.positions[name]].tolist() if name in margins.positions else []
    recorded = dict(zip(margins.nodes.plugins, stored, strict=False))
    found = []
    for plugin, weight, normalized in zip(
        nodes.plugins, nodes.weights, nodes.scores[:, position].tolist(), strict=True
    ):
        if plugin in scene.attempt.raw_scores:
            summary, terms, formula, scaling = scene.explainer(plugin).arithmetic(node, position)
            raw = int(scene.attempt.raw_scores[plugin][position])
        else:
            summary, terms, formula, scaling, raw = "has nothing to score for this pod", (), "", "", normalized
        scaling = scaling or ("already from 0 to 100" if raw == normalized else "scaled by the plugin")
        score = normalized * weight
        found.append(
            Working(
                plugin, summary, list(terms), formula, raw, scaling, normalized, weight, score, recorded.get(plugin)
            )
        )
    return found


def lowest_scored(scene: Scene, plugin: str) -> str:
    if plugin not in scene.attempt.raw_scores:
        return ""
    position = int(scene.nodes.scores[scene.nodes.plugins.index(plugin)].argmin())
    node = int(scene.nodes.feasible[position])
    return f"{scene.nodes.roster[node]}: {scene.explainer(plugin).arithmetic(node, position).summary}"


def _feasible(name: str, margins: Margins, scene: Scene | None) -> NodeReport:
    position = margins.positions[name]
    is_winner = position == margins.winner
    if not margins.is_scored:
        if is_winner:
            return NodeReport(name, "chosen", f"{name} was chosen without scoring.")
        return NodeReport(name, "feasible", f"{name} passed every filter.")
    total, rank = int(margins.totals[position]), margins.rank(position)
    report = NodeReport(name, "feasible", f"{name} scored {total:,}.", total, rank)
    report.workings = workings(scene, name, margins) if scene else []
    if is_winner:
        report.standing, report.sentence = "chosen", f"{name} was chosen, with {total:,} points."
    elif margins.winner is not None:
        standing: Standing = "tied" if total == margins.totals[margins.winner] else "lost"
        report.standing, report.sentence = standing, margins.versus(position)
        report.differences = margins.differences(position)
        report.flips = margins.flips(margins.nodes.feasible == margins.nodes.feasible[position])
    return report


def _rejected(node: int, nodes: NodeResults, scene: Scene | None) -> NodeReport:
    name = nodes.roster[node]
    blockers = [Blocker(each.plugin, each.reason) for each in nodes.rejections if each.nodes[node]]
    plugins = words.listed(dict.fromkeys(blocker.plugin for blocker in blockers))
    verb = "was rejected" if nodes.visited[node] else "was not looked at, and would have been rejected"
    report = NodeReport(name, "rejected", f"{name} {verb} by {plugins}.", blockers=blockers)
    if scene and (index := scene.attempt.nodes.index.get(name)) is not None and not scene.passing[index]:
        report.blockers, report.preemption = scene.blockers(index), preemption.on_node(scene, index)
        search = fixes.Search(scene, on_that_node=True)
        search.aim_at(index)
        report.fixes = [checked.as_fix() for checked in search.best()]
    return report


def _unsampled(name: str, margins: Margins, scene: Scene | None) -> NodeReport:
    if scene and scene.attempt.pod.pod.status.nominated_node_name == margins.cycle.node:
        return NodeReport(name, "unsampled", f"{name} was not looked at, as the pod's nominated node had room.")
    if margins.cycle.outcome == "error":
        return NodeReport(name, "unsampled", f"The cycle ended in an error, so it has no result for {name}.")
    if margins.cycle.source == "log":
        return NodeReport(name, "unsampled", f"The log has neither a score nor a rejection for {name}.")
    sentence = f"{name} would have passed every filter, but the scheduler stopped before it got there."
    if scene and (whole := Margins(scene.unsampled().record)).is_scored and name in whole.positions:
        position = whole.positions[name]
        sentence += (
            f" Had every node been scored, it would have ranked {whole.rank(position):,} of {len(whole.names):,}"
        )
        if (chosen := whole.positions.get(margins.cycle.node or "")) is not None:
            sentence += f", with {whole.totals[position]:,} against {whole.totals[chosen]:,} for {margins.cycle.node}"
        sentence += "."
    return NodeReport(name, "unsampled", sentence)
