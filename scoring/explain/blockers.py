"""From all nodes to the few, or none, that can take the pod."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from scoring.arrays import Mask
from scoring.explain.results import Culprit, Reason, Stage
from scoring.explain.scene import Scene
from scoring.record.nodes import NodeResults


def funnel(nodes: NodeResults, scene: Scene | None) -> list[Stage]:
    """As kube-scheduler saw it: only the nodes that it reached, each leaving at its first failure."""
    stages, left = [], int(nodes.visited.sum())
    for plugin, failures in itertools.groupby(nodes.failures(), key=lambda failure: failure.plugin):
        by_reason: dict[str, Mask] = {}
        for failure in failures:
            by_reason[failure.reason] = by_reason.get(failure.reason, failure.nodes) | failure.nodes
        removed = int(np.logical_or.reduce(list(by_reason.values())).sum())
        left -= removed
        reasons = [Reason(reason, _names(nodes, mask, scene)) for reason, mask in by_reason.items()]
        stages.append(Stage(plugin, removed, left, reasons))
    return stages


def confiner(scene: Scene) -> str | None:
    """Of the plugins that the nearest miss passes, the tightest, if it rules out a good part of the cluster."""
    if scene.passing.any() or not scene.rejected_by or any(nodes.all() for nodes in scene.rejected_by.values()):
        return None
    nearest = int(scene.distances.argmin())
    met = {name: int(nodes.sum()) for name, nodes in scene.rejected_by.items() if not nodes[nearest]}
    for name in sorted(met, key=lambda name: -met[name]):
        if met[name] * 3 >= scene.attempt.nodes.size and scene.explainer(name).confinement():
            return name
    return None


def culprits(scene: Scene) -> Iterator[Culprit]:
    """Plugins go by their nearest miss. Of two that share it, the one that rejects more nodes is nearer the root.

    The confiner comes straight after those of the nearest miss, as it accounts for most of the other nodes.
    """
    rejected = {name: scene.nearest_first(nodes) for name, nodes in scene.rejected_by.items()}
    explained, nearest = scene.attempt.nodes.nowhere, scene.nearest_first(~scene.passing)[:1]
    confining = confiner(scene)

    def rank(name: str) -> tuple[bool, bool, float, int]:
        spares_nearest = not scene.rejected_by[name][nearest].any()
        return spares_nearest, name != confining, scene.distances[rejected[name][0]], -len(rejected[name])

    for name in sorted(rejected, key=rank):
        nodes = scene.rejected_by[name]
        if explained[nodes].all() and not nodes[nearest].any():
            continue  # it only adds to the troubles of nodes that are further off
        explained = explained | nodes
        yield from (Culprit(name, each.text, list(each.details)) for each in scene.explainer(name).findings)


def other_causes(scene: Scene, plugins_told: Sequence[str]) -> dict[str, Mask]:
    """By plugin, nearest first: the nodes that those plugins would allow, each put down to one cause."""
    left, causes = ~np.logical_or.reduce([scene.rejected_by[name] for name in plugins_told]), {}
    for name in sorted(scene.rejected_by, key=lambda name: scene.distances[scene.rejected_by[name]].min()):
        if (nodes := left & scene.rejected_by[name]).any():
            causes[name] = nodes
            left = left & ~nodes
    return causes


def kinds_of_miss(scene: Scene) -> list[list[int]]:
    """The rejected nodes, grouped by their set of reasons. Groups and their nodes go nearest first."""
    nodes = scene.nearest_first(~scene.passing)
    if not len(nodes):
        return []
    signatures = np.packbits([rejection.nodes[nodes] for rejection in scene.nodes.rejections], axis=0).T
    groups: dict[bytes, list[int]] = {}
    for node, signature in zip(nodes.tolist(), signatures, strict=True):
        groups.setdefault(signature.tobytes(), []).append(node)
    return list(groups.values())


def nearest_misses(scene: Scene) -> Iterator[tuple[int, int]]:
    """A node for each set of rejecting plugins, with the number of others that it stands for.

    The nearest set gets a second node, if that has something else to tell.
    """
    by_plugins: dict[tuple[str, ...], list[list[int]]] = {}
    for kind in kinds_of_miss(scene):
        by_plugins.setdefault(tuple(scene.plugins_against(kind[0])), []).append(kind)
    for rank, kinds in enumerate(by_plugins.values()):
        # Another kind of miss tells more than a second node of the same kind.
        first, *others = [*(kind[0] for kind in kinds), *(node for kind in kinds for node in kind[1:])]
        if rank == 0 and others and scene.blockers(others[0]) != scene.blockers(first):
            yield first, 0
            yield others[0], len(others) - 1
        else:
            yield first, len(others)


def _names(nodes: NodeResults, mask: Mask, scene: Scene | None) -> list[str]:
    is_comparable = scene is not None and scene.nodes.roster == nodes.roster
    indices = scene.nearest_first(mask) if scene and is_comparable else mask.nonzero()[0]
    return [nodes.roster[index] for index in indices.tolist()]
