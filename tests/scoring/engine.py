"""Short ways to run the engine on a few objects."""

from scoring import Options, Scheduler
from scoring.record import jsonl
from tests.support.objects import configuration, inputs


def start(*items, release="1.34", config=None, kinds=None, **options):
    given = inputs(*items, configuration=config)
    if kinds is not None:
        given.kinds = set(kinds)
    return Scheduler.start(given, Options(kubernetes_version=release, **options))


def run(*items, **options):
    """Every cycle, with the keys of `jsonl`."""
    return [jsonl.as_dict(record) for record in start(*items, **options).cycles()]


def first(*items, **options):
    return jsonl.as_dict(next(start(*items, **options).cycles()))


def column(cycle, plugin):
    """One plugin's weighted scores, by node."""
    return {name: scores[plugin] for name, scores in cycle["scores"].items()}


def reasons(cycle):
    return {name: list(verdict["reasons"]) for name, verdict in cycle["rejected"].items()}


def profile(**fields):
    return configuration(profiles=[fields])


def plugin_args(name, **args):
    return profile(pluginConfig=[{"name": name, "args": args}])


def without_times(record):
    return {key: value for key, value in jsonl.as_dict(record).items() if key not in ("timestamp", "durations_ns")}
