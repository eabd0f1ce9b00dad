"""What a cycle costs at 5,000 nodes with an extender, InfluxDB or a user's plugin, against the default profile.

Times are this thread's CPU, so they leave out the other system's own work. Every server is on loopback.
"""

import statistics
import time

import scoring
from scoring.record import block
from tests.support.extender import ExtenderServer, names_in, rejecting
from tests.support.influxdb import InfluxDB
from tests.support.objects import configuration, inputs, node, pod

NODES, PODS, SAMPLES = 5000, 60, 40


@scoring.register
class OverArrays(scoring.ArrayPlugin):
    def filter_nodes(self, pod, nodes):
        return {"full": nodes.free("cpu") < 1}

    def score_nodes(self, pod, nodes):
        return 100 * nodes.free("cpu") // nodes.allocatable("cpu")


@scoring.register
class NodeByNode(scoring.NodePlugin):
    def filter_node(self, pod, node):
        return "full" if node.free("cpu") < 1 else None

    def score_node(self, pod, node):
        return 100 * node.free("cpu") // node.allocatable("cpu")


def enabling(name, **args):
    plugins = {"multiPoint": {"enabled": [{"name": name}]}}
    return configuration(profiles=[{"plugins": plugins, "pluginConfig": [{"name": name, "args": args}]}])


def measure(label, config):
    nodes = [node(f"n{number}", labels={"hardware-counters/uuid": f"u{number}"}) for number in range(NODES)]
    given = inputs(*nodes, *(pod(f"p{number}", cpu="1") for number in range(PODS)), configuration=config)
    cycles = scoring.Scheduler.start(given, access=scoring.Access(trusted=[config])).cycles()
    times, records = [], []
    for _ in range(PODS):
        began = time.thread_time()
        records.append(next(cycles))
        times.append(time.thread_time() - began)
    assert all(cycle.node and not cycle.notes for cycle, _ in records), records[0].cycle.notes
    first, size = records[0].cycle.timings.total / 1e6, len(block.encode(records[-1])) / 1024
    print(f"{label:<22}{statistics.median(times) * 1e3:7.2f} ms, {size:4.1f} KiB a cycle; the first: {first:,.0f} ms")


def main():
    measure("default profile", configuration())
    for name in ("OverArrays", "NodeByNode"):
        measure(name, enabling(name))
    with ExtenderServer(
        filter=rejecting(), prioritize=lambda ask: [{"Host": name, "Score": len(name)} for name in names_in(ask)]
    ) as server:
        for label, names_only in (("extender, names", True), ("extender, whole nodes", False)):
            measure(label, configuration(extenders=[server.section(nodeCacheCapable=names_only)]))
    with InfluxDB() as influx:
        influx.create_user_and_database()
        for number in range(NODES):
            influx.write(
                f"u{number}", *({"ipc": 1 + number / 7 + age, "mem_read": 2, "mem_write": 1} for age in range(SAMPLES))
            )
        measure(
            "HardwareCounters",
            enabling("HardwareCounters", **influx.arguments(window="1h", cacheFor="1h", timeout="1m")),
        )


if __name__ == "__main__":
    main()
