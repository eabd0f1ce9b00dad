"""Clusters of random nodes and pods, on which most families build."""

import copy

from scoring.objects.node import HOSTNAME
from tests.agreement.case import Scenario
from tests.agreement.scenarios.maker import ALL_FEATURES, UNIT_BY_NAMESPACE, Maker, node_name
from tests.agreement.scenarios.terms import of_app
from tests.support.objects import REQUIRED, container, resource, running


def general(maker, nodes=24, existing=50, pending=80, config=None):
    config = config or {}
    names = [node_name(index) for index in range(nodes)]
    cluster = [maker.node(index) for index in range(nodes)]
    placed = [running(maker.pod(f"old-{index}", names), maker.choice(names), index) for index in range(existing)]
    for pod in placed:
        if maker.maybe("resources", 0.06):
            pod["status"]["phase"] = maker.choice(["Succeeded", "Failed"])
    pods = [maker.pod(f"new-{index}", names) for index in range(pending)]
    for pod in pods:
        profile = maker.choice(config.get("profiles", [{}]))
        pod["spec"]["schedulerName"] = profile.get("schedulerName", "default-scheduler")
    return Scenario([*cluster, *placed, *_surroundings(maker)], pods, config)


def of_kind(scenario, kind):
    return [item for item in scenario.cluster if item["kind"] == kind]


def node_names(scenario):
    return [node["metadata"]["name"] for node in of_kind(scenario, "Node")]


def template(app):
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container()]}}


def _surroundings(maker):
    yield resource(
        "RuntimeClass", "sandboxed", handler="kata", overhead={"podFixed": {"cpu": "250m", "memory": "120Mi"}}
    )
    for name, unit in UNIT_BY_NAMESPACE.items():
        yield resource("Namespace", name, labels={"unit": unit})
        if "spread" in maker.features:
            yield resource("Service", "web", name, spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
            yield resource("ReplicaSet", "api", name, spec={"selector": of_app("api"), "template": template("api")})


def large(seed, nodes, pending, templates, features=ALL_FEATURES):
    """For benchmarks: two running pods a node. All pods are replicas of `templates` specs, in shuffled order."""
    scenario = general(Maker(seed, features), nodes, existing=0, pending=0)
    maker, names = Maker(seed + 1, features - {"resources"}), node_names(scenario)
    specs = [_as_release(maker.pod("template", names), f"release-{index}") for index in range(templates)]

    def replica(name):
        made = copy.deepcopy(maker.choice(specs))
        made["metadata"]["name"] = name
        return made

    scenario.cluster += [running(replica(f"old-{index}"), maker.choice(names), index) for index in range(2 * nodes)]
    scenario.pods = [replica(f"new-{index:05}") for index in range(pending)]
    return scenario


def _as_release(pod, release):
    """Keep hard rules only against the pod's own replicas, as Deployments have them."""
    spec, own_replicas = pod["spec"], {"matchLabels": {"release": release}}
    pod["metadata"]["labels"]["release"] = release
    spec.pop("nodeSelector", None)
    affinity = spec.get("affinity", {})
    for kind in ("nodeAffinity", "podAffinity"):
        affinity.get(kind, {}).pop(REQUIRED, None)
    for term in affinity.get("podAntiAffinity", {}).get(REQUIRED, []):
        term.update(labelSelector=own_replicas, topologyKey=HOSTNAME)
    for constraint in spec.get("topologySpreadConstraints", []):
        constraint["labelSelector"] = own_replicas
        constraint.pop("minDomains", None)
        if constraint["topologyKey"] == HOSTNAME:
            constraint["whenUnsatisfiable"] = "ScheduleAnyway"
    return pod
