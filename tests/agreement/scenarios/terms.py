"""Short ways to write selectors, affinity terms and spread constraints."""

from scoring.objects.node import HOSTNAME
from tests.support.objects import REQUIRED


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def matching(key, operator, *values):
    """A label selector, or a node selector's term."""
    return {"matchExpressions": [requirement(key, operator, *values)]}


def named(name, operator="In"):
    return {"matchFields": [requirement("metadata.name", operator, name)]}


def any_of(*terms):
    return {"nodeSelectorTerms": list(terms)}


def of_app(app):
    return {"matchLabels": {"app": app}}


def beside(app, topology):
    return {"podAffinity": {REQUIRED: [{"labelSelector": of_app(app), "topologyKey": topology}]}}


def apart_from(app, topology=HOSTNAME):
    return {"podAntiAffinity": {REQUIRED: [{"labelSelector": of_app(app), "topologyKey": topology}]}}


def spread(topology, when="DoNotSchedule", max_skew=1, **options):
    return {"maxSkew": max_skew, "topologyKey": topology, "whenUnsatisfiable": when, **options}
