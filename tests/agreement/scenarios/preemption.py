"""Families of full nodes.

Every running pod has a start time of its own, and no pending pod can evict another, so chance never picks a victim.
"""

from scoring.objects.node import HOSTNAME, ZONE
from tests.agreement.case import Scenario
from tests.agreement.scenarios import lifecycle, storage
from tests.agreement.scenarios.general import general, node_names, of_kind
from tests.agreement.scenarios.maker import ALL_FEATURES, APPS, UNIT_BY_NAMESPACE, ZONES, Maker, node_name
from tests.agreement.scenarios.terms import apart_from, beside, matching, of_app, spread
from tests.support.objects import node, pod, resource, running, timestamp

_PRIORITIES = {"low": 10, "mid": 100, "high": 500, "urgent": 1000}
_PATIENT_PRIORITIES = {"polite": 1000, "modest": 50}
_CORES = 8


def full_cluster(maker, nodes):
    cluster = [resource("Namespace", name) for name in UNIT_BY_NAMESPACE]
    cluster += _priority_classes()
    start_times = iter(maker.sample(range(nodes * _CORES), nodes * _CORES))
    for index in range(nodes):
        taints = [{"key": "dedicated", "effect": "NoSchedule"}] if index % 10 == 9 else []
        cluster.append(node(node_name(index), str(_CORES), labels={ZONE: ZONES[index % 3]}, taints=taints))
        free = _CORES
        while free:
            cores = min(free, maker.choice([1, 1, 2, 3]))
            priority = maker.choice(["low", "low", "mid", "high"])
            made = _pod(f"old-{index}-{free}", maker.choice(APPS), cores, priority)
            cluster.append(running(made, node_name(index), next(start_times)))
            free -= cores
    return cluster


def preemptor(name, cores, priority_class="urgent", **spec):
    return _pod(name, "train", cores, priority_class, **spec)


def preemption(seed):
    """Priorities, a policy of Never, a spent budget, anti-affinity and spreading."""
    maker = Maker(seed)
    cluster = [*full_cluster(maker, nodes=30), _budget("cache", of_app("cache"), allowed=0)]
    evenly = {"topologySpreadConstraints": [spread(ZONE, labelSelector=of_app("train"))]}
    pods = [
        preemptor(
            f"new-{index}",
            cores=maker.choice([2, 3, 4, 5, 7, 9]),
            priority_class=maker.choice(["urgent"] * 7 + ["polite"]),
            **maker.choice([{}, {}, {"affinity": apart_from("web")}, evenly]),
        )
        for index in range(30)
    ]
    return Scenario(cluster, pods)


def evictions(seed):
    """Victims chosen for their ports, disks and affinity, under overlapping budgets and among nominated pods."""
    maker = Maker(seed)
    scenario = Scenario(full_cluster(maker, nodes=16), [])
    names, placed = node_names(scenario), of_kind(scenario, "Pod")
    scenario.cluster += [storage.storage_class("now"), *_budgets(maker, placed)]
    scenario.cluster += [storage.csi_node(name, {storage.DRIVER: maker.choice([1, 2, 3])}) for name in names]
    scenario.cluster += lifecycle.nominees(maker, names, 8, _PATIENT_PRIORITIES)
    for item in placed:
        if maker.chance(0.12):
            item["spec"]["priorityClassName"] = "urgent"
        if maker.chance(0.1):
            item["spec"]["affinity"] = apart_from("train")
        scenario.cluster += _take_disk(maker, item, [])
    one_per_node = {item["spec"]["nodeName"]: item for item in maker.sample(placed, len(placed) // 2)}
    for item in one_per_node.values():  # a kubelet admits no second pod with the same port
        _take_port(item)
    held_claims = [claim["metadata"]["name"] for claim in of_kind(scenario, "PersistentVolumeClaim")]
    for index in range(36):
        item = preemptor(f"new-{index}", maker.choice([0, 1, 1, 2, 3, 5]), **_rules(maker))
        if maker.chance(0.3):
            _take_port(item)
        scenario.cluster += _take_disk(maker, item, held_claims)
        scenario.pods.append(item)
    return scenario


def contention(seed):
    """Pods with any mix of rules preempt on overfull nodes, some of which hold more than a dozen."""
    maker = Maker(seed, ALL_FEATURES)
    scenario = general(maker, nodes=10, existing=150, pending=45)
    scenario.cluster += [*_priority_classes(), *_budgets(maker, of_kind(scenario, "Pod"))]
    for item in of_kind(scenario, "Pod"):
        item["spec"]["priorityClassName"] = maker.choice(["low"] * 6 + ["mid"] * 4 + ["high"] * 3 + ["urgent"])
        item["spec"]["containers"][0].pop("ports", None)  # they may clash, which no kubelet would have let pass
    for item in scenario.pods:
        item["spec"]["priorityClassName"] = "urgent"
    return scenario


def _priority_classes():
    preempting = [resource("PriorityClass", name, value=value) for name, value in _PRIORITIES.items()]
    return [*preempting, *lifecycle.patient_classes(_PATIENT_PRIORITIES)]


def _pod(name, app, cores, priority_class, **spec):
    return pod(name, storage.NAMESPACE, {"app": app}, cpu=str(cores), priorityClassName=priority_class, **spec)


def _budget(name, selector, allowed, **status):
    spec = {"minAvailable": 1, "selector": selector}
    status = {"disruptionsAllowed": allowed, **status}
    return resource("PodDisruptionBudget", name, storage.NAMESPACE, spec=spec, status=status)


def _budgets(maker, placed):
    already_disrupted = {item["metadata"]["name"]: timestamp() for item in maker.sample(placed, 15)}
    yield _budget("several", matching("app", "In", *maker.sample(APPS, 3)), allowed=1, disruptedPods=already_disrupted)
    yield _budget("empty-selector", {}, allowed=0)
    for app in maker.sample(APPS, 4):
        yield _budget(app, of_app(app), allowed=maker.choice([0, 0, 1, 2]))


def _rules(maker):
    app, topology = maker.choice(APPS), maker.choice([HOSTNAME, HOSTNAME, ZONE])
    constraint = spread(topology, max_skew=maker.choice([1, 2]), labelSelector=of_app(app))
    return maker.choice(
        [
            {},
            {"affinity": apart_from(app, topology)},
            {"affinity": beside(app, topology)},
            {"topologySpreadConstraints": [constraint]},
        ]
    )


def _take_port(item):
    item["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]


def _take_disk(maker, item, held_claims):
    """Change the pod, and return any objects made for it."""
    name = item["metadata"]["name"]
    if maker.chance(0.15):
        storage.mount(item, {"gcePersistentDisk": {"pdName": "shared"}})
    elif held_claims and maker.chance(0.25):
        storage.mount(item, storage.from_claim(maker.choice(held_claims)))
    elif maker.chance(0.4):
        storage.mount(item, storage.from_claim(name))
        return storage.bound_pair(name, maker.choice(["ReadWriteOnce", "ReadWriteOncePod"]))
    return []
