"""NodeResourcesFit as a filter."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from scoring.arrays import Floats, Indices, Ints, Mask
from scoring.cluster.pods import PodInfo
from scoring.cluster.requests import BASIC
from scoring.explain import edits, words
from scoring.explain.explainer import CHANGE, DISRUPT, NEAR, TWEAK, Explainer, Finding, Remedy
from scoring.explain.new_node import adding_a_node
from scoring.explain.plugins.resources import requests
from scoring.objects.quantity import thousandths
from scoring.plugins.resources.room import usage_in

# With this, a node that has none of a resource is further off than one that has it behind a taint.
_WHOLLY_ABSENT = 2.1


class Shortage(Explainer):
    filter_state: dict[str, int]

    def blockers(self, node: int) -> Iterator[str]:
        return (self._shortfall(resource, node) for resource in self._short_on(node))

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        nodes = nodes[self._usable[nodes]] if self._usable[nodes].any() else nodes
        short = {resource: self._free[resource][nodes] < request for resource, request in self.filter_state.items()}
        # Beyond the nearest node, a resource is named only where it is the one that is lacking.
        telling = np.sum(list(short.values()), axis=0) == 1
        telling[0] = True
        ranks = {resource: int((mask & telling).argmax()) for resource, mask in short.items() if (mask & telling).any()}
        findings = [
            self._culprit(resource, int(nodes[ranks[resource]])) for resource in sorted(ranks, key=ranks.__getitem__)
        ]
        yield from findings or super().culprits(nodes)

    def confinement(self) -> str:
        for resource, request in self.filter_state.items():
            allocatable = self.table.allocatable(resource).amounts
            if (large := allocatable >= request).sum() * 2 <= len(large):
                what = words.amount(resource, request) if allocatable[~large].any() else resource
                return f"Only {self.named(large)} can offer {what}."
        return ""

    def distance(self) -> Floats:
        distance = np.zeros(self.table.size)
        for resource, request in self.filter_state.items():
            lacking = (request - self._free[resource].astype(np.float64)) / request
            absent = (1 - self.table.allocatable(resource).amounts / request).clip(min=0)
            too_small = (absent > 0) + _WHOLLY_ABSENT * absent
            distance += (lacking > 0) * NEAR * (0.4 + 0.4 * lacking.clip(max=1) + too_small)
        return distance

    def remarks(self) -> Iterator[str]:
        return iter(dict.fromkeys(requests.oddities(self.pod.pod)))

    def remedies(self, node: int) -> Iterator[Remedy]:
        short = self._short_on(node)
        if not short:
            return
        resource, pod = short[0], self.pod.pod
        if slip := requests.corrected(pod, resource):
            yield Remedy(f"write {slip.changes[0]}", TWEAK / 2, slip.pod)
            return
        holders, lacking = self._holders(resource, node), self._lacking(resource, node)
        leaving = [other for other in holders if other.identity.terminating]
        yield from edits.clearing(_smallest_clearance(leaving, resource, lacking))
        yield from self._lowering(resource, node)
        movable = [
            each for each in holders if not edits.is_tied_to_its_node(each) and each.priority <= self.pod.priority
        ]
        yield from edits.clearing(_smallest_clearance(movable, resource, lacking))
        if not self.attempt.narrowed:
            yield adding_a_node(self.cluster, self.table.nodes[node], self.filter_state)

    def dead_end(self, node: int) -> str:
        return f"Neither a smaller request nor removing a few pods makes room on {self.table.names[node]}."

    @cached_property
    def _free(self) -> dict[str, Ints]:
        """Less what is promised to nominated pods."""
        usage, free = usage_in(self.attempt), {}
        for resource in self.filter_state:
            free[resource] = usage.free(resource).copy()
            for other in self.attempt.nominees:
                free[resource][self.table.index[other.pod.status.nominated_node_name]] -= _held(other, resource)
        return free

    @cached_property
    def _usable(self) -> Mask:
        """The nodes that the pod could use if they were empty and large enough; failing that, all of them."""
        others = (each for each in self.scene.nodes.rejections if each.unresolvable and each.plugin != self.name)
        usable = ~self.attempt.rejected(others)
        return usable if usable.any() else self.table.everywhere

    def _short_on(self, node: int) -> list[str]:
        return [resource for resource in self.filter_state if self._lacking(resource, node) > 0]

    def _lacking(self, resource: str, node: int) -> int:
        return self.filter_state[resource] - int(self._free[resource][node])

    def _shortfall(self, resource: str, node: int) -> str:
        allocatable = int(self.table.allocatable(resource).amounts[node])
        if resource == "pods":
            return f"It is at its limit of {words.count(allocatable, 'pod')}."
        if not allocatable:
            return f"It has no {words.resource_name(resource)} at all."
        free = int(self._free[resource][node])
        asked, left = words.told_apart(resource, self.filter_state[resource], max(free, 0))
        room = f"{left if free else 'none'} of its {words.figure(resource, allocatable)} is free"
        if free == allocatable:
            room = f"the whole node has {left}"
        elif free < 0:
            room = f"its pods already request {words.figure(resource, -free)} more than it has"
        short = words.amount(resource, self._lacking(resource, node))
        return f"It is short by {short}: the pod requests {asked}, and {room}."

    def _culprit(self, resource: str, node: int) -> Finding:
        name, pod = self.table.names[node], self.pod.pod
        if resource == "pods":
            full = self._free[resource] < 1
            limit = self.table.allocatable(resource).amounts[node]
            return Finding(f"There is no room for another pod on {self.named(full)}: {name} allows {limit:,}.")
        release, request = self.cluster.release, self.filter_state[resource]
        source = requests.surprise(pod, resource, release) or f"set by {requests.origin(pod, resource, release)}"
        details = [f"The pod's request of {words.amount(resource, request)} is {source}."]
        if not self.table.allocatable(resource).amounts[self._usable].any():
            return Finding(self._not_offered(resource), details)
        details += self._use(resource, node)
        return Finding(self._diagnosis(resource) + words.about(name, self._shortfall(resource, node)), details)

    def _diagnosis(self, resource: str) -> str:
        """Full, fragmented, or too small. Empty where other nodes do have the room, or only one node is in question."""
        request, name = self.filter_state[resource], words.resource_name(resource)
        allocatable = self.table.allocatable(resource).amounts
        usable = self._usable & (allocatable > 0)
        largest, free = allocatable[usable].max(), self._free[resource][usable]
        scope = "" if self._usable.all() else " that it may use"
        if request > largest:
            return f"The pod is larger than any node{scope}: the largest has {words.amount(resource, largest)}. "
        if free.max() >= request or len(free) == 1:
            return ""
        having = "" if (usable == self._usable).all() else f" with {name}"
        spare, nodes = int(free.clip(min=0).sum()), f"the {words.count(len(free), 'node')}{having}{scope}"
        if spare >= request:
            return (
                f"Free {name} is fragmented: {nodes} have {words.figure(resource, spare)} between them, "
                f"but at most {words.figure(resource, free.max())} on any one. "
            )
        left = f"only {words.amount(resource, spare)}" if spare else f"no {name}"
        return f"{words.capitalized(nodes)} are full, with {left} free between them. "

    def _not_offered(self, resource: str) -> str:
        if (offering := self.table.allocatable(resource).amounts > 0).any():
            return f"No node that the pod may use has {resource}. It is only on {self.named(offering)}."
        offered = {name for node in self.table.nodes for name in node.status.allocatable} - {"pods", *BASIC}
        others = sorted(name for name in offered if self.table.allocatable(name).amounts.any())
        instead = f" Names must match exactly, and nodes offer {words.some(others)}." if others else ""
        plugin = " Is its device plugin running?" if "/" in resource else ""
        return f"No node has any {words.resource_name(resource)}.{instead}{plugin}"

    def _use(self, resource: str, node: int) -> Iterator[str]:
        """Who holds the resource on the node."""
        holders, name = self._holders(resource, node), self.table.names[node]
        if holders:
            shares = [f"{other.key} ({words.figure(resource, _held(other, resource))})" for other in holders]
            held = f"{words.resource_name(resource)} is held by {words.some(shares)}"
            yield f"On {name}, {held}. Requests count, whatever the pods really use."
        surprises = ((other, requests.surprise(other.pod, resource, self.cluster.release)) for other in holders)
        for other, why in [(other, why) for other, why in surprises if why][: words.FEW]:
            yield f"{other.key} holds {words.amount(resource, _held(other, resource))}, {why}."
        if leaving := [other for other in holders if other.identity.terminating]:
            held = words.amount(resource, sum(_held(other, resource) for other in leaving))
            yield f"Terminating pods keep their requests until they are gone: {words.pods(leaving)} ({held})."
        if nominees := [other for other in self.scene.nominees_on(node) if _held(other, resource)]:
            held = words.amount(resource, sum(_held(other, resource) for other in nominees))
            yield f"{held} is kept for {words.pods(nominees)}, nominated to {name} by preemption."
        if self._lacking(resource, node) <= len(holders) and any(_is_rounded(other, resource) for other in holders):
            yield "The shortfall comes from rounding: each pod's fractional request is rounded up to a whole byte."

    def _holders(self, resource: str, node: int) -> list[PodInfo]:
        """Largest first."""
        holders = [other for other in self.cluster.residents(self.table.names[node]) if _held(other, resource)]
        return sorted(holders, key=lambda other: -_held(other, resource))

    def _lowering(self, resource: str, node: int) -> Iterator[Remedy]:
        request, free = self.filter_state[resource], int(self._free[resource][node])
        nowhere = resource not in BASIC and not self.table.allocatable(resource).amounts.any()
        if resource == "pods" or (free <= 0 and not nowhere):
            return
        if result := requests.lowered(self.pod.pod, resource, max(free, 0), self.cluster.release):
            cut = request - requests.total(result.pod, resource, self.cluster.release)
            if cut == request:
                yield Remedy(f"stop requesting {resource}", DISRUPT, result.pod)
                return
            text = f"request {words.figure(resource, cut)} less {words.resource_name(resource)}"
            cost = TWEAK + CHANGE * cut / request
            yield Remedy(f"{text} ({words.listed(result.changes)})", cost, result.pod, gist=f"less {resource}")


def _smallest_clearance(largest_first: list[PodInfo], resource: str, lacking: int) -> list[PodInfo]:
    """Few and small pods whose going would make room. Empty if all of them would not."""
    left, chosen = list(largest_first), []
    while lacking > 0 and left:
        enough = [other for other in left if _held(other, resource) >= lacking]
        chosen.append(left.pop(max(len(enough) - 1, 0)))
        lacking -= _held(chosen[-1], resource)
    return chosen if lacking <= 0 else []


def _held(pod: PodInfo, resource: str) -> int:
    return pod.shape.requests.real.get(resource, 0)


def _is_rounded(pod: PodInfo, resource: str) -> bool:
    asked = (container.resources.requests.get(resource, 0) for container in pod.pod.spec.containers)
    return resource != "cpu" and sum(map(thousandths, asked)) % 1000 > 0
