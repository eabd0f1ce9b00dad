"""Which existing volume a claim would take on each node, and where one could be made instead."""

from collections.abc import Sequence

import numpy as np

from scoring.arrays import Indices, Ints, Mask
from scoring.cluster.cluster import Cluster, View
from scoring.cluster.nodes import NodeTable
from scoring.cluster.selectors import Selector
from scoring.objects import quantity
from scoring.objects.selectors import NodeSelector, NodeSelectorTerm
from scoring.objects.storage import CSIStorageCapacity, PersistentVolume, PersistentVolumeClaim, StorageClass

NO_VOLUME = -1


def requested_bytes(claim: PersistentVolumeClaim) -> int:
    return quantity.amount("storage", claim.spec.resources.requests.get("storage", 0))


def capacity_bytes(volume: PersistentVolume) -> int:
    return quantity.amount("storage", volume.spec.capacity.get("storage", 0))


def is_reserved_for(volume: PersistentVolume, claim: PersistentVolumeClaim) -> bool:
    reference = volume.spec.claim_ref
    if reference is None or f"{reference.namespace}/{reference.name}" != claim.key:
        return False
    return reference.uid in ("", claim.metadata.uid)


def mismatch(volume: PersistentVolume, claim: PersistentVolumeClaim) -> str | None:
    """Why the volume can't serve the claim on any node, or None if it can."""
    has, wants = volume.spec, claim.spec
    if volume.class_name != claim.class_name:
        return f"its storage class is {volume.class_name or 'unset'}, not {claim.class_name}"
    if has.claim_ref and not is_reserved_for(volume, claim):
        return f"it is held for claim {has.claim_ref.namespace}/{has.claim_ref.name}"
    if capacity_bytes(volume) < requested_bytes(claim):
        sizes = [quantity.readable("storage", size) for size in (capacity_bytes(volume), requested_bytes(claim))]
        return "it holds {}, and the claim asks for {}".format(*sizes)
    if has.volume_mode != wants.volume_mode:
        return f"its volume mode is {has.volume_mode}, not {wants.volume_mode}"
    if has.volume_attributes_class_name != wants.volume_attributes_class_name:
        return "its volume attributes class differs"
    if volume.metadata.deletion_timestamp:
        return "it is being deleted"
    if has.claim_ref:
        return None
    if volume.status.phase not in ("Available", ""):  # a manifest has no phase yet
        return f"it is {volume.status.phase}, not Available"
    if wants.selector and not Selector.of(wants.selector).matches(volume.metadata.labels):
        return f"its labels don't match the claim's selector {Selector.of(wants.selector)}"
    if lacking := [mode for mode in wants.access_modes if mode not in has.access_modes]:
        return f"it lacks access mode {', '.join(lacking)}"
    return None


def reachable_from(table: NodeTable, volume: PersistentVolume) -> Indices:
    return table.cached(_reachable_from, volume.spec.node_affinity.required)


def match_volumes(
    table: NodeTable, claims: Sequence[PersistentVolumeClaim], volumes: Sequence[PersistentVolume]
) -> dict[str, Indices]:
    """By claim, the position in `volumes` that it takes on each node. `volumes` go from smallest to largest.

    The smallest claim chooses first. A volume that is already reserved for a claim is its only choice.
    """
    choices: dict[str, Indices] = {}
    for claim in sorted(claims, key=requested_bytes):
        suitable = [position for position, volume in enumerate(volumes) if mismatch(volume, claim) is None]
        reserved = [position for position in suitable if volumes[position].spec.claim_ref]
        choice = np.full(table.size, NO_VOLUME, np.intp)
        for position in reversed(reserved[:1] or suitable):
            nodes = reachable_from(table, volumes[position])
            for earlier in choices.values():
                nodes = nodes[earlier[nodes] != position]
            choice[nodes] = position
        choices[claim.key] = choice
    return choices


def can_provision(table: NodeTable, storage_class: StorageClass) -> Mask:
    if storage_class.provisioner in ("", "kubernetes.io/no-provisioner"):
        return table.nowhere
    allowed = table.nowhere if storage_class.allowed_topologies else table.everywhere
    for term in storage_class.allowed_topologies:
        if required := [table.column(label.key).where(label.values) for label in term.match_label_expressions]:
            allowed = allowed | np.logical_and.reduce(required)
    return allowed


def has_capacity(cluster: Cluster, storage_class: StorageClass, claim: PersistentVolumeClaim) -> Mask:
    """For a driver that publishes its capacity."""
    largest = cluster.view(_LargestVolumes).by_class.get(storage_class.key)
    return cluster.nodes.nowhere if largest is None else largest >= requested_bytes(claim)


class _LargestVolumes(View):
    """By storage class, the largest volume in bytes that could be made for each node; −1 where none could."""

    reads = (CSIStorageCapacity,)

    def fill(self) -> None:
        table = self.cluster.nodes
        self.by_class: dict[str, Ints] = {}
        for pool in self.cluster.all(CSIStorageCapacity).values():
            size = pool.capacity if pool.maximum_volume_size is None else pool.maximum_volume_size
            if size is not None:
                if pool.storage_class_name not in self.by_class:
                    self.by_class[pool.storage_class_name] = np.full(table.size, -1, np.int64)
                nodes = table.cached(_selected_by, Selector.of(pool.node_topology))
                np.maximum.at(self.by_class[pool.storage_class_name], nodes, quantity.amount("storage", size))


def _reachable_from(table: NodeTable, required: NodeSelector | None) -> Indices:
    """A volume's affinity is shown only the node's labels, so `matchFields` always pass."""
    if required is None:
        return table.everywhere.nonzero()[0]
    reachable = table.nowhere
    for term in required.node_selector_terms:
        only_fields = term.match_fields and not term.match_expressions
        reachable = reachable | (
            table.everywhere if only_fields else table.matching_term(NodeSelectorTerm(term.match_expressions))
        )
    return reachable.nonzero()[0]


def _selected_by(table: NodeTable, selector: Selector) -> Indices:
    selected = table.everywhere
    for requirement in selector.requirements:
        column = table.column(requirement.key)
        found = column.present if requirement.values is None else column.where(requirement.values)
        selected = selected & (found != requirement.negated)
    return selected.nonzero()[0]
