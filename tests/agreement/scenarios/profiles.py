"""Families that vary the scheduler's configuration."""

from scoring.objects.node import BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ZONE
from tests.agreement.scenarios.general import general, of_kind
from tests.agreement.scenarios.maker import ALL_FEATURES, GPU, ZONES, Maker
from tests.agreement.scenarios.terms import any_of, spread
from tests.support.objects import PREFERRED, REQUIRED

_BOTH = ["TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"]
_FILTERS = ["NodeUnschedulable", "NodePorts", *_BOTH]
_SCORERS = ["NodeResourcesBalancedAllocation", "ImageLocality", *_BOTH]
_VOLUME_PLUGINS = ["VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone"]
_RESOURCES = ["cpu", "memory", GPU, "ephemeral-storage"]
_STRATEGIES = ["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio", "RequestedToCapacityRatio"]


def profiles(seed):
    """Random weights, arguments, order and choice of plugins."""
    maker = Maker(seed, ALL_FEATURES)
    unscored = {"schedulerName": "unscored", "plugins": {"score": {"disabled": _entries("*")}}}
    varied = [
        {"schedulerName": f"profile-{index}", "plugins": _plugins(maker), "pluginConfig": _arguments(maker)}
        for index in range(9)
    ]
    return general(maker, nodes=48, pending=140, config={"profiles": [*varied, unscored]})


def extension_points(seed):
    """Profiles that keep a plugin's Filter or Score but turn off its PreFilter or PreScore."""
    without = [("preFilter", name) for name in (*_FILTERS, *_VOLUME_PLUGINS)] + [
        ("preScore", name) for name in _SCORERS
    ]
    varied = [
        {"schedulerName": f"profile-{index}", "plugins": {point: {"disabled": _entries(name)}}}
        for index, (point, name) in enumerate(without)
    ]
    return general(Maker(seed, ALL_FEATURES), pending=120, config={"profiles": varied})


def sampling(seed):
    """The quota of nodes to score, global and by profile, and the rotating start."""
    by_profile = [
        {"schedulerName": "default-scheduler"},
        {"schedulerName": "adaptive", "percentageOfNodesToScore": 0},
        {"schedulerName": "floor", "percentageOfNodesToScore": 5},
    ]
    config = {"percentageOfNodesToScore": 20, "profiles": by_profile}
    return general(Maker(seed, {"resources", "placement"}), nodes=600, existing=300, pending=60, config=config)


def zones(seed):
    """The order in which sampling meets nodes whose zone labels are current, beta, both or partly missing."""
    maker = Maker(seed, {"spread", "affinity"})
    scenario = general(maker, nodes=220, existing=80, pending=40)
    for node in of_kind(scenario, "Node"):
        labels = node["metadata"]["labels"]
        labels |= maker.some([{BETA_ZONE: maker.choice(ZONES)}, {BETA_REGION: maker.choice(["east", "west"])}], 0.3)
        if maker.chance(0.2):
            labels.pop(maker.choice([ZONE, REGION]), None)
    return scenario


def _entries(*names):
    return [{"name": name} for name in names]


def _plugins(maker):
    def weighted(names):
        return [{"name": name, "weight": maker.randint(0, 9)} for name in maker.sample(names, maker.randint(1, 3))]

    dropped = maker.sample([*_FILTERS, "ImageLocality", "DefaultPreemption", "DynamicResources"], maker.randint(0, 3))
    multi_point = {"disabled": _entries(*dropped), "enabled": weighted(_SCORERS)}
    # A plugin can't filter or score without its earlier extension point, which multiPoint supplies.
    filters, scorers = ([name for name in names if name not in dropped] for names in (_FILTERS, _SCORERS))
    points = [
        {"filter": {"enabled": _entries(*maker.sample(filters, 2)), "disabled": _entries(maker.choice(_FILTERS))}},
        {"score": {"enabled": weighted(scorers), "disabled": _entries(maker.choice([*_SCORERS, "*"]))}},
        {"postFilter": {"disabled": _entries(maker.choice(["*", "DefaultPreemption"]))}},
    ]
    return maker.some([{"multiPoint": multi_point}], 0.6) | maker.some(points, 0.4)


def _arguments(maker):
    ignored = [{"ignoredResources": [GPU]}, {"ignoredResourceGroups": ["example.com"]}]
    added_affinity = [{PREFERRED: [maker.preferred_node_term()]}, {REQUIRED: any_of(maker.node_term())}]
    default_constraints = [
        spread(topology, maker.choice(["DoNotSchedule", "ScheduleAnyway"]), maker.randint(1, 3))
        for topology in maker.sample([ZONE, HOSTNAME, "rack"], maker.randint(0, 2))
    ]
    arguments = {
        "NodeResourcesFit": {"scoringStrategy": _scoring_strategy(maker), **maker.some(ignored, 0.2)},
        "NodeResourcesBalancedAllocation": {"resources": _entries(*maker.sample(_RESOURCES, maker.randint(1, 4)))},
        "NodeAffinity": {"addedAffinity": maker.some(added_affinity, 0.5)},
        "PodTopologySpread": {"defaultingType": "List", "defaultConstraints": default_constraints},
        "InterPodAffinity": {
            "hardPodAffinityWeight": maker.choice([0, maker.randint(1, 100)]),
            "ignorePreferredTermsOfExistingPods": maker.chance(0.5),
        },
    }
    return [{"name": name, "args": args} for name, args in arguments.items() if maker.chance(0.65)]


def _scoring_strategy(maker):
    names = maker.sample(_RESOURCES, maker.randint(1, 4))
    strategy = {
        "type": maker.choice(_STRATEGIES),
        "resources": [{"name": name, "weight": maker.randint(0, 5)} for name in names],
    }
    if strategy["type"] == "RequestedToCapacityRatio":
        corners = sorted(maker.sample(range(101), maker.randint(1, 5)))
        shape = [{"utilization": utilization, "score": maker.randint(0, 10)} for utilization in corners]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    return strategy
