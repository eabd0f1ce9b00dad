"""Random nodes and pods. A maker uses only the features that it is given."""

import random

from scoring.objects.node import HOSTNAME, REGION, ZONE
from tests.agreement.scenarios.terms import any_of, matching, named, of_app, requirement, spread
from tests.support.objects import PREFERRED, REQUIRED, container, node, owned_by, pod

ALL_FEATURES = frozenset({"resources", "placement", "spread", "affinity"})
APPS = ["web", "api", "cache", "queue", "etl", "train"]
ZONES = ["east-a", "east-b", "east-c"]
GPU = "example.com/gpu"
UNIT_BY_NAMESPACE = {"shop": "retail", "search": "retail", "ml": "research"}

_IMAGE_SIZES = {
    "example.com/web:1.4": 92e6,
    "example.com/api:2.0": 410e6,
    "example.com/train:cuda": 5.2e9,
    "example.com/cache:latest": 38e6,
    "example.com/etl:7": 870e6,
    "example.com/tiny:1": 4e6,
}
_MACHINES = [("3920m", "15031588Ki"), ("7910m", "31792496Ki"), ("16", "64Gi"), ("31850m", "125Gi"), ("15890m", "30G")]
_TAINTS = [
    {"key": "dedicated", "value": "batch", "effect": "NoSchedule"},
    {"key": "spot", "value": "true", "effect": "PreferNoSchedule"},
    {"key": "old-kernel", "value": "", "effect": "PreferNoSchedule"},
    {"key": "maintenance", "value": "soon", "effect": "NoExecute"},
]
_UNUSUAL_REQUESTS = [  # resource, chance, amounts
    (GPU, 0.08, ["1", "2", "16"]),
    ("cpu", 0.1, ["0", "12", "40"]),
    ("ephemeral-storage", 0.1, ["10Gi", "60Gi"]),
    ("memory", 0.06, ["0", "48Gi", "1Ti"]),
]


def node_name(index):
    return f"node-{index:04}"


class Maker(random.Random):
    def __init__(self, seed, features=frozenset()):
        super().__init__(seed)
        self.features = features

    def chance(self, probability):
        return self.random() < probability

    def maybe(self, feature, probability):
        return feature in self.features and self.chance(probability)

    def some(self, options, probability):
        """The union of those dicts that chance picks."""
        return {key: value for option in options if self.chance(probability) for key, value in option.items()}

    def several(self, make, counts):
        return [make() for _ in range(self.choice(counts))]

    def node(self, index):
        labels = {"disk": self.choice(["ssd", "hdd"]), "generation": str(self.randint(3, 7)), "rack": f"r{index % 7}"}
        if not self.maybe("spread", 0.06):
            labels |= {ZONE: self.choice([ZONES[0], *ZONES]), REGION: "east"}
        allocatable = {GPU: self.choice(["1", "4", "8"])} if self.maybe("resources", 0.25) else {}
        if self.maybe("resources", 0.1):
            allocatable["pods"] = "5"
        taints = [taint for taint in _TAINTS if self.maybe("placement", 0.15)]
        cpu, memory = self.choice(_MACHINES)
        cordoned = self.maybe("placement", 0.05)
        made = node(node_name(index), cpu, memory, labels, allocatable, taints=taints, unschedulable=cordoned)
        made["status"]["images"] = [
            {"names": [image], "sizeBytes": int(size)}
            for image, size in _IMAGE_SIZES.items()
            if self.maybe("placement", 0.3)
        ]
        return made

    def pod(self, name, node_names):
        app = self.choice(APPS)
        spec = self._containers()
        if self.maybe("placement", 0.15):
            spec["containers"][0]["ports"] = [self.host_port()]
        if self.maybe("placement", 0.5):
            spec["tolerations"] = self._tolerations()
        if self.maybe("placement", 0.15):
            spec["nodeSelector"] = self.choice([{"disk": "ssd"}, {"disk": "hdd", "rack": "r2"}, {"disk": "tape"}])
        affinity = {
            "nodeAffinity": self._node_affinity(node_names),
            "podAffinity": self._pod_affinity(app, anti=False),
            "podAntiAffinity": self._pod_affinity(app, anti=True),
        }
        if any(affinity.values()):
            spec["affinity"] = {kind: terms for kind, terms in affinity.items() if terms}
        if self.maybe("spread", 0.5):
            topologies = self.sample([ZONE, HOSTNAME, "rack"], self.choice([1, 2]))
            spec["topologySpreadConstraints"] = [self.spread_constraint(app, topology) for topology in topologies]
        namespace = self.choice(["shop", *UNIT_BY_NAMESPACE])
        made = pod(name, namespace, {"app": app, "version": self.choice(["v1", "v2"])}, **spec)
        return owned_by(made, "ReplicaSet", "api") if app == "api" and self.maybe("spread", 0.8) else made

    def container(self, name):
        usual = {
            "cpu": self.choice(["50m", "100m", "250m", "0.5", "1", "1500m"]),
            "memory": self.choice(["64Mi", "256Mi", "500M", "1Gi", "1.5Gi", "3e9"]),
        }
        requests = {resource: amount for resource, amount in usual.items() if not self.maybe("resources", 0.2)}
        for resource, probability, amounts in _UNUSUAL_REQUESTS:
            if self.maybe("resources", probability):
                requests[resource] = self.choice(amounts)
        return container(name, self.choice([*_IMAGE_SIZES, "example.com/cache"]), **requests)

    def host_port(self):
        port = {"containerPort": 80, "hostPort": self.choice([80, 9100]), "protocol": self.choice(["TCP", "UDP"])}
        return port | self.choice([{}, {}, {"hostIP": "127.0.0.1"}, {"hostIP": "127.0.0.2"}])

    def node_term(self):
        requirements = [
            requirement("disk", self.choice(["In", "NotIn"]), "ssd"),
            requirement("generation", self.choice(["Gt", "Lt"]), self.choice("456")),
            requirement(ZONE, "In", *self.sample(ZONES, 2)),
            requirement(self.choice([ZONE, "absent"]), self.choice(["Exists", "DoesNotExist"])),
        ]
        return {"matchExpressions": self.sample(requirements, self.choice([1, 1, 2]))}

    def preferred_node_term(self):
        return {"weight": self.randint(1, 100), "preference": self.node_term()}

    def pod_term(self, app):
        target = self.choice([app, self.choice(APPS)])
        unusual = [
            matching("app", "In", target, self.choice(APPS)),
            of_app(target) | matching("version", "NotIn", "v1"),
        ]
        selector = self.choice([of_app(target)] * 3 + unusual)
        scopes = [
            {"namespaces": ["shop", "ml"]},
            {"namespaceSelector": {}},
            {"namespaceSelector": {"matchLabels": {"unit": "retail"}}},
        ]
        scope = self.choice([{}] * 3 + scopes)
        return {"labelSelector": selector, "topologyKey": self.choice([HOSTNAME, HOSTNAME, ZONE, "rack"]), **scope}

    def spread_constraint(self, app, topology):
        when = self.choice(["DoNotSchedule", "ScheduleAnyway"])
        min_domains = {"minDomains": self.choice([2, 5])}
        options = [{"nodeAffinityPolicy": "Ignore"}, {"nodeTaintsPolicy": "Honor"}, {"matchLabelKeys": ["version"]}]
        chosen = self.some([*options, min_domains] if when == "DoNotSchedule" else options, 0.25)
        max_skew = self.choice([1, 1, 2, 4])
        return spread(topology, when, max_skew, labelSelector=of_app(self.choice([app] * 5 + ["web"])), **chosen)

    def _containers(self):
        count = 2 if self.maybe("resources", 0.3) else 1
        spec = {"containers": [self.container(f"c{index}") for index in range(count)]}
        if self.maybe("resources", 0.25):
            spec["initContainers"] = [
                self.container(f"init{index}") | self.choice([{}, {"restartPolicy": "Always"}])
                for index in range(self.choice([1, 2, 3]))
            ]
        elif self.maybe("resources", 0.08):
            spec = {"containers": [container()], "resources": {"requests": {"cpu": "2", "memory": "3Gi"}}}
        if self.maybe("resources", 0.1):
            spec["runtimeClassName"] = "sandboxed"
        return spec

    def _tolerations(self):
        tolerations = [
            {"key": "dedicated", "value": self.choice(["batch", "other"]), "effect": "NoSchedule"},
            {"operator": "Exists"},
            {"key": "spot", "operator": "Exists"},
            {"key": "maintenance", "operator": "Exists", "effect": "NoExecute"},
            {"operator": "Exists", "effect": "PreferNoSchedule"},
        ]
        return self.sample(tolerations, self.choice([1, 2]))

    def _node_affinity(self, node_names):
        affinity = {}
        if self.maybe("placement", 0.3):
            terms = self.several(self.node_term, [1, 2])
            affinity[REQUIRED] = any_of(named(self.choice(node_names))) if self.chance(0.15) else any_of(*terms)
        if self.maybe("placement", 0.35):
            affinity[PREFERRED] = self.several(self.preferred_node_term, [1, 3])
        return affinity

    def _pod_affinity(self, app, anti):
        def weighted_term():
            return {"weight": self.randint(1, 100), "podAffinityTerm": self.pod_term(app)}

        affinity = {}
        if self.maybe("affinity", 0.12):
            terms = self.several(lambda: self.pod_term(app), [1, 1, 2])
            if anti and self.chance(0.85):  # zone-wide terms soon bar every node
                terms = [term | {"topologyKey": HOSTNAME} for term in terms]
            affinity[REQUIRED] = terms
        if self.maybe("affinity", 0.25):
            affinity[PREFERRED] = self.several(weighted_term, [1, 2])
        return affinity
