from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from scoring.arrays import Floats, Indices, Mask
from scoring.explain import words
from scoring.explain.explainer import CHANGE, OUT_OF_THE_QUESTION, SET_ASIDE, TWEAK, Finding, Remedy
from scoring.explain.plugins.volumes import suitability
from scoring.explain.plugins.volumes.claims import ClaimExplainer
from scoring.objects.storage import CSIDriver, PersistentVolume, PersistentVolumeClaim, StorageClass
from scoring.plugins.volumes import matching
from scoring.plugins.volumes.binding import SELECTED_NODE, Bindings
from scoring.plugins.volumes.stock import match_volumes


class Binding(ClaimExplainer):
    confiner = "Its volumes allow"
    filter_state: Bindings

    def node_blockers(self, node: int) -> Iterator[str]:
        for claim in self.filter_state.bound:
            volume = self._volume(claim)
            if volume is None:
                yield f"Claim {claim.key} is bound to volume {claim.spec.volume_name}, which doesn't exist."
            elif (required := volume.spec.node_affinity.required) and not suitability.reach(self.table, volume)[node]:
                yield f"Volume {volume.key} of claim {claim.key} needs a node with {words.node_selector(required)}."
        for claim in self._stranded_on(node):
            if pinned := claim.metadata.annotations.get(SELECTED_NODE):
                yield f"Claim {claim.key} is pinned to {pinned}, where {self._provisioning(claim)}."
            else:
                yield f"No volume for claim {claim.key} is available here, and {self._provisioning(claim)}."

    def node_culprits(self, nodes: Indices) -> Iterator[Finding]:
        if apart := self._apart():
            yield apart
            return
        for claim in self.filter_state.bound:
            subject, volume = f"Claim {claim.key} is bound to volume {claim.spec.volume_name}", self._volume(claim)
            if volume is None:
                yield Finding(f"{subject}, which doesn't exist.")
            elif not suitability.reach(self.table, volume).all():
                yield Finding(f"{subject}, {suitability.whereabouts(self.scene, volume)}")
        for claim in self.filter_state.delayed:
            if not self._served[claim.key].all():
                yield self._unserved(claim)

    def confinement(self) -> str:
        """Where one bound volume is the cause, its zone says more than a list of nodes."""
        allowed = ~self.scene.rejected_by[self.name]
        for claim in self.filter_state.bound if allowed.sum() > words.FEW else ():
            volume = self._volume(claim)
            required = volume and volume.spec.node_affinity.required
            if volume and required and (suitability.reach(self.table, volume) == allowed).all():
                return f"The volume of claim {claim.key} needs a node with {words.node_selector(required)}."
        return super().confinement()

    def distance(self) -> Floats | float:
        if self.filter_state is None:
            return OUT_OF_THE_QUESTION
        # A node that has a volume of the class, however unsuitable, is nearer than one that has none.
        stocked = self.table.nowhere.copy()
        for volume in self._volumes:
            stocked[matching.reachable_from(self.table, volume)] |= volume.status.phase != "Bound"
        return np.where(self.filter_state.unreachable, OUT_OF_THE_QUESTION, SET_ASIDE + 0.6 - 0.2 * stocked)

    def node_remedies(self, node: int) -> Iterator[Remedy]:
        stranded = self._stranded_on(node)
        if not stranded or self.filter_state.unreachable[node] or self.filter_state.volume_missing[node]:
            return
        claim, storage_class = stranded[0], self._class(stranded[0])
        if SELECTED_NODE in claim.metadata.annotations:
            kept = {key: text for key, text in claim.metadata.annotations.items() if key != SELECTED_NODE}
            unpinned = replace(claim, metadata=replace(claim.metadata, annotations=kept))
            yield Remedy(f"remove the annotation {SELECTED_NODE} from claim {claim.key}", TWEAK, objects=[unpinned])
            return
        nearby = (volume for volume in self._volumes if node in matching.reachable_from(self.table, volume))
        adapted = (remedy for volume in nearby for remedy in suitability.adaptations(volume, claim))
        if remedy := next(adapted, None):
            yield remedy
        if suitability.provisions(storage_class) and not matching.can_provision(self.table, storage_class)[node]:
            text = f"recreate storage class {storage_class.key} without its allowedTopologies"
            yield Remedy(text, CHANGE, objects=[replace(storage_class, allowed_topologies=())])
        yield suitability.creating(claim, self.table.nodes[node])

    def dead_end(self, node: int) -> str:
        if self.filter_state is not None and self.filter_state.unreachable[node]:
            return "A bound volume can't move. Bring up a node that can reach it, or restore its data to a new claim."
        return super().dead_end(node)

    @cached_property
    def _volumes(self) -> list[PersistentVolume]:
        """Those of the delayed claims' classes, smallest first."""
        classes = {claim.class_name for claim in self.filter_state.delayed}
        volumes = (volume for volume in self.cluster.all(PersistentVolume).values() if volume.class_name in classes)
        return sorted(volumes, key=matching.capacity_bytes)

    @cached_property
    def _served(self) -> dict[str, Mask]:
        """By delayed claim, the nodes on which it gets a volume, existing or new."""
        served = {}
        for claim in self.filter_state.delayed:
            storage_class = self._class(claim)
            nodes = matching.can_provision(self.table, storage_class)
            if self._tracks_capacity(storage_class):
                nodes = nodes & matching.has_capacity(self.cluster, storage_class, claim)
            if claim.key in self.filter_state.choices:
                served[claim.key] = nodes | self.filter_state.choices[claim.key].found
            else:
                served[claim.key] = nodes & self.table.named([claim.metadata.annotations[SELECTED_NODE]])
        return served

    def _stranded_on(self, node: int) -> list[PersistentVolumeClaim]:
        return [claim for claim in self.filter_state.delayed if not self._served[claim.key][node]]

    def _volume(self, claim: PersistentVolumeClaim) -> PersistentVolume | None:
        return self.cluster.all(PersistentVolume).get(claim.spec.volume_name)

    def _class(self, claim: PersistentVolumeClaim) -> StorageClass:
        return self.cluster.all(StorageClass)[claim.class_name]

    def _tracks_capacity(self, storage_class: StorageClass) -> bool:
        driver = self.cluster.all(CSIDriver).get(storage_class.provisioner)
        return driver is not None and driver.spec.storage_capacity

    def _provisioning(self, claim: PersistentVolumeClaim) -> str:
        storage_class = self._class(claim)
        if not suitability.provisions(storage_class):
            return f"class {storage_class.key} has no provisioner"
        limits = []
        if not (allowed := matching.can_provision(self.table, storage_class)).all():
            terms = (term.match_label_expressions for term in storage_class.allowed_topologies)
            places = (" and ".join(f"{rule.key} in ({', '.join(rule.values)})" for rule in term) for term in terms)
            limits.append(f"for {', or '.join(places)} (allowedTopologies), which covers {self._only(allowed)}")
        if self._tracks_capacity(storage_class):
            roomy = matching.has_capacity(self.cluster, storage_class, claim)
            limits.append(f"where {storage_class.provisioner} reports {_size(claim)} free ({self._only(roomy)})")
        if not limits:
            return "its volume is being provisioned"
        return f"class {storage_class.key} provisions only {' and '.join(limits)}"

    def _only(self, nodes: Mask) -> str:
        return self.named(nodes) if nodes.any() else "no node"

    def _unserved(self, claim: PersistentVolumeClaim) -> Finding:
        if pinned := claim.metadata.annotations.get(SELECTED_NODE):
            node = self.table.named([pinned])
            fate = self.scene.obstacles(node, besides=self.name) if node.any() else "The cluster has no such node."
            return Finding(
                f"Claim {claim.key} is pinned to {pinned} by its annotation {SELECTED_NODE}. {fate}".rstrip()
            )
        served, verdicts = self._served[claim.key], list(suitability.verdicts(self.scene, claim))
        where = f"can get a volume only on {self.named(served)}" if served.any() else "can get a volume on no node"
        subject = f"Claim {claim.key} ({_size(claim)}, class {claim.class_name}) {where}"
        if suitability.provisions(self._class(claim)):
            return Finding(f"{subject}: {self._provisioning(claim)}.", verdicts if self._volumes else [])
        details = [*verdicts[1:], f"No volume can be made for it: {self._provisioning(claim)}."]
        return Finding(f"{subject}. {verdicts[0]}", details)

    def _apart(self) -> Finding | None:
        """Claims that could each be served, but not on one node."""
        state, rejected = self.filter_state, self.scene.rejected_by[self.name]
        alone = {claim.key: self._served_alone(claim) for claim in state.delayed}
        alone |= {c.key: suitability.reach(self.table, volume) for c in state.bound if (volume := self._volume(c))}
        if len(alone) < 2 or not rejected.all() or not all(nodes.any() for nodes in alone.values()):
            return None
        places = [f"Claim {key} alone could be served on {self.named(nodes)}." for key, nodes in alone.items()]
        verdicts = (verdict for claim in state.delayed for verdict in suitability.verdicts(self.scene, claim))
        text = f"No one node has a separate volume for each of the pod's claims, {words.listed(alone)}."
        return Finding(text, [*places, *dict.fromkeys(verdicts)])

    def _served_alone(self, claim: PersistentVolumeClaim) -> Mask:
        return self._served[claim.key] | match_volumes(self.cluster, [claim])[claim.key].found


def _size(claim: PersistentVolumeClaim) -> str:
    return words.figure("storage", matching.requested_bytes(claim))
