"""Recording what the real kube-scheduler does with a scenario.

All pods are created behind a scheduling gate, and released one at a time. One that fits nowhere is deleted before the
next is released, so that each has exactly one first cycle.
"""

import contextlib

from tests.agreement import scheduler_log
from tests.agreement.case import Case
from tests.support.api import KINDS
from tests.support.controlplane import ControlPlane
from tests.support.objects import BIND_COMPLETED, SELECTED_NODE, configuration, key_of, resource
from tests.support.processes import wait_for

_TRIES = 4


class RaceError(Exception):
    """A preemptor had its second cycle before kube-scheduler saw all its victims go, so its outcome is unclear."""


def record(scenario):
    for _ in range(_TRIES - 1):
        with contextlib.suppress(RaceError):
            return _record_once(scenario)
    return _record_once(scenario)


def _record_once(scenario):
    config = configuration(parallelism=1, **scenario.config)  # with one thread, the sampled nodes are repeatable
    with ControlPlane() as plane:
        plane.load([*scenario.cluster, *map(_gated, scenario.pods)])
        _give_claims_to_their_pods(plane)
        pending = {key_of(pod) for pod in scenario.pods}
        stored = [item for kind in KINDS for item in plane.list(kind)]
        cluster = [item for item in stored if item["kind"] != "Pod" or key_of(item) not in pending]

        recorder = _Recorder(plane, config)
        pods = [recorder.attempt(pod) for pod in scenario.pods]
        recorder.finish_bindings()
        expected = [recorder.outcome(pod) for pod in pods]
        return Case(cluster, pods, config, expected=expected, version=plane.release)


def _gated(pod):
    return pod | {"spec": pod["spec"] | {"schedulingGates": [{"name": "example.com/not-yet"}]}}


def _give_claims_to_their_pods(plane):
    """An ephemeral volume's claim names its pod by a uid, which a scenario can't know."""
    uids = {key_of(pod): pod["metadata"]["uid"] for pod in plane.list("Pod")}
    for claim in plane.list("PersistentVolumeClaim"):
        for owner in claim["metadata"].get("ownerReferences", []):
            uid = uids[f"{claim['metadata']['namespace']}/{owner['name']}"]
            plane.patch(claim, {"metadata": {"ownerReferences": [owner | {"uid": uid}]}})


class _Recorder:
    def __init__(self, plane, config):
        self._plane = plane
        self._node_by_pod = self._list_pods()
        self._victims = {}  # by preemptor
        # From 1.33 a preemptor skips its backoff if the queue is empty, which invites a RaceError.
        backoff = [] if plane.release.startswith("1.32.") else ["--feature-gates=SchedulerPopFromBackoffQ=false"]
        self._log = scheduler_log.SchedulerLog(plane.start_scheduler(config, *scheduler_log.FLAGS, *backoff))

    def attempt(self, pod):
        """Let the pod have its cycle, and return it as kube-scheduler saw it."""
        key, log = key_of(pod), self._log
        released = self._plane.patch(pod, {"spec": {"schedulingGates": None}})
        del released["status"]["conditions"]
        self._wait(lambda: key in log.bindings or key in log.reserved or key in log.refusals, f"a cycle for {key}")
        if key not in log.refusals:
            return released
        if self._preempts(released):
            self._wait(lambda: key in log.bindings, f"{key} to replace its victims")
            self._note_victims(key)
        else:
            self._plane.delete(pod)
            del self._node_by_pod[key]
        return released

    def finish_bindings(self):
        """Pods whose claims bind late have only reserved their nodes so far, and counts are logged on binding."""

        def all_bound():
            _bind_reserved_claims(self._plane)
            return self._log.catch_up().reserved <= self._log.bindings.keys()

        wait_for(all_bound, "the last pods to be bound", pause=0.3)

    def outcome(self, pod):
        """What became of the pod's first cycle. Also writes its node into the pod."""
        key, log = key_of(pod), self._log
        if key not in log.bindings:
            return {"pod": key, "node": None, **log.refusals[key][0]}
        node = pod["spec"]["nodeName"] = log.bindings[key]["node"]
        if key in self._victims:
            return {"pod": key, "nominated": node, "victims": self._victims[key], **log.refusals[key][0]}
        return {"pod": key, **log.bindings[key], **log.scorings.get(key, {})}

    def _preempts(self, refused):
        """No scenario lets a pod that comes with a nomination preempt."""

        def after_refusal():
            now = self._plane.get(refused)
            return now if now["status"]["conditions"][0].get("reason") != "SchedulingGated" else None

        now = wait_for(after_refusal, f"the condition of {key_of(refused)}", pause=0.005)
        is_nominated = "nodeName" in now["spec"] or "nominatedNodeName" in now["status"]
        return is_nominated and "nominatedNodeName" not in refused["status"]

    def _note_victims(self, preemptor):
        before, self._node_by_pod = self._node_by_pod, self._list_pods()
        victims = self._victims[preemptor] = sorted(before.keys() - self._node_by_pod.keys())
        took_their_node = {before[victim] for victim in victims} == {self._node_by_pod[preemptor]}
        if len(self._log.refusals[preemptor]) > 1 or not took_their_node:
            raise RaceError(preemptor)

    def _wait(self, condition, what):
        wait_for(lambda: self._log.catch_up() and condition(), what, pause=0.005)

    def _list_pods(self):
        return {key_of(pod): pod["spec"].get("nodeName") for pod in self._plane.list("Pod")}


def _bind_reserved_claims(plane):
    """Do what the volume controller and a provisioner would."""
    volumes = plane.list("PersistentVolume")
    reserved = {volume["spec"].get("claimRef", {}).get("uid"): volume for volume in volumes}
    for claim in plane.list("PersistentVolumeClaim"):
        if "volumeName" in claim["spec"]:
            continue
        volume = reserved.get(claim["metadata"]["uid"])
        if not volume and SELECTED_NODE in claim["metadata"].get("annotations", {}):
            spec = {"capacity": {"storage": "1Ti"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
            volume = plane.create(resource("PersistentVolume", f"pvc-{claim['metadata']['uid']}", spec=spec))
        if volume:
            name = volume["metadata"]["name"]
            plane.patch(claim, {"metadata": {"annotations": {BIND_COMPLETED: "yes"}}, "spec": {"volumeName": name}})
