"""From all nodes to the few, or none, that can take the pod."""

import itertools
from collections.abc import Iterator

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


def culprits(scene: Scene) -> Iterator[Culprit]:
    """Plugins go by their nearest miss. Of two that share it, the one that rejects more nodes is nearer the root."""
    rejected = {name: scene.nearest_first(nodes) for name, nodes in scene.rejected_by.items()}
    explained, nearest = scene.attempt.nodes.nowhere, scene.nearest_first(~scene.passing)[:1]
    for name in sorted(rejected, key=lambda name: (scene.distances[rejected[name][0]], -len(rejected[name]))):
        nodes, explainer = scene.rejected_by[name], scene.explainer(name)
        if explained[nodes].all() and not nodes[nearest].any():
            continue  # it only adds to the troubles of nodes that are further off
        explained = explained | nodes
        yield from (Culprit(name, text, list(details)) for text, details in explainer.culprits(rejected[name]))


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
    """A node of each kind, with the number of others that it stands for. The nearest kind may get two."""
    for rank, (first, *others) in enumerate(kinds_of_miss(scene)):
        if rank == 0 and others and scene.blockers(others[0]) != scene.blockers(first):
            yield first, 0
            yield others[0], len(others) - 1
        else:
            yield first, len(others)


def _names(nodes: NodeResults, mask: Mask, scene: Scene | None) -> list[str]:
    is_comparable = scene is not None and scene.nodes.roster == nodes.roster
    indices = scene.nearest_first(mask) if scene and is_comparable else mask.nonzero()[0]
    return [nodes.roster[index] for index in indices.tolist()]
