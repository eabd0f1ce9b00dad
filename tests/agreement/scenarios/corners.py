"""A family of the valid things that few pods do."""

from scoring.objects.node import HOSTNAME
from tests.agreement.scenarios.general import general, template
from tests.agreement.scenarios.maker import ALL_FEATURES, UNIT_BY_NAMESPACE, Maker
from tests.agreement.scenarios.terms import any_of, matching, named, of_app
from tests.support.objects import REQUIRED, container, owned_by, resource

_HUGE_PAGES = "hugepages-2Mi"
_UNTAGGED_IMAGE = "registry.example.com:5000/tool"
_PINNED_IMAGE = f"example.com/model@sha256:{'ab' * 32}"
_CONTROLLERS = {"queue": "StatefulSet", "etl": "ReplicationController"}  # by app


def corners(seed):
    scenario = general(_CornerMaker(seed, ALL_FEATURES), nodes=36, existing=70, pending=140)
    for namespace in UNIT_BY_NAMESPACE:
        queue = {"selector": of_app("queue"), "template": template("queue")}
        etl = {"selector": {"app": "etl"}, "template": template("etl")}
        scenario.cluster += [
            resource("StatefulSet", "queue", namespace, spec=queue),
            resource("ReplicationController", "etl", namespace, spec=etl),
            resource("Service", "no-selector", namespace, spec={"ports": [{"port": 80}]}),
        ]
    scenario.cluster.append(
        resource("Service", "canary", "shop", spec={"selector": {"version": "v2"}, "ports": [{"port": 80}]})
    )
    return scenario


class _CornerMaker(Maker):
    def node(self, index):
        made = super().node(index)
        labels, status = made["metadata"]["labels"], made["status"]
        labels |= self.some([{"generation": "new"}, {"rack": ""}, {HOSTNAME: "shared"}], 0.1)
        if self.chance(0.06):
            del labels[HOSTNAME]
        status["allocatable"] |= self.some([{_HUGE_PAGES: "1Gi"}], 0.4) | self.some([{"ephemeral-storage": "0"}], 0.1)
        if self.chance(0.3):  # nodes disagree about an image's size, and know it by several names
            size = self.randint(200, 3000) * 10**6
            status["images"].append({"names": [f"{_UNTAGGED_IMAGE}:latest", _PINNED_IMAGE], "sizeBytes": size})
        made["spec"]["unschedulable"] |= self.chance(0.1)
        return made

    def container(self, name):
        made = super().container(name)
        if self.chance(0.15):
            made["image"] = self.choice([_UNTAGGED_IMAGE, _PINNED_IMAGE])
        if self.chance(0.08):
            return container(name, made["image"], cpu="100500u", memory="0.1Gi", **{_HUGE_PAGES: "512Mi"})
        if name.startswith("init") and self.chance(0.4):
            made["ports"] = [self.host_port() | {"hostPort": 9200 + int(name[-1])}]
        return made

    def pod_term(self, app):
        namespace_selector = self.choice([matching("unit", "NotIn", "retail"), matching("unit", "DoesNotExist")])
        oddities = [
            {"namespaceSelector": namespace_selector},
            {"namespaces": ["search"], "namespaceSelector": {"matchLabels": {"unit": "research"}}},
            {"labelSelector": self.choice([None, {}, matching("canary", "DoesNotExist")])},
            {"labelSelector": of_app(app), self.choice(["matchLabelKeys", "mismatchLabelKeys"]): ["version", "absent"]},
        ]
        return super().pod_term(app) | self.choice([{}, *oddities])

    def spread_constraint(self, app, topology):
        constraint = super().spread_constraint(app, topology)
        selector = self.choice([{}, None, matching("app", "NotIn", app), matching("app", "Exists")])
        if self.chance(0.4) and (selector is not None or "matchLabelKeys" not in constraint):
            constraint["labelSelector"] = selector
        return constraint

    def pod(self, name, node_names):
        made = super().pod(name, node_names)
        spec, app = made["spec"], made["metadata"]["labels"]["app"]
        if self.chance(0.2):
            spec.setdefault("affinity", {}).setdefault("nodeAffinity", {})[REQUIRED] = self._by_names(node_names)
        if self.chance(0.15):
            spec["tolerations"] = [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]
        if self.chance(0.1) and "initContainers" not in spec:
            spec["hostNetwork"] = True
            spec["containers"][0]["ports"] = [{"containerPort": self.choice([80, 9200])}]
        if "resources" in spec and self.chance(0.6):
            spec["resources"] = {"requests": self.choice([{"cpu": "3"}, {"memory": "5Gi"}])}
            spec["containers"] = [container("c0", cpu="250m"), container("c1", memory="1Gi")]
        return owned_by(made, _CONTROLLERS[app], app) if app in _CONTROLLERS else made

    def _by_names(self, node_names):
        first, second, third = (named(name) for name in self.sample(node_names, 3))
        both = {"matchFields": first["matchFields"] + second["matchFields"]}
        choices = [
            [first, second, third],
            [first | self.node_term(), second],
            [first, self.node_term()],
            [both],
            [both, third],
            [named("node-gone")],
            [named("node-gone"), first],
            [named(self.choice(node_names), "NotIn")],
            [{}],
            [{}, self.node_term()],
        ]
        return any_of(*self.choice(choices))
