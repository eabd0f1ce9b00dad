"""Two plugins for schedscope: one written node by node, and one over arrays."""

import scoring


class KeepOffSpot(scoring.NodePlugin):
    def filter_node(self, pod, node):
        if pod.metadata.labels.get("tier") == "critical" and node.labels.get("lifecycle") == "spot":
            return "node(s) were spot instances"
        return None

    def score_node(self, pod, node):
        return 0 if node.labels.get("lifecycle") == "spot" else 100


class MostFreeMemory(scoring.ArrayPlugin):
    def score_nodes(self, pod, nodes):
        free = nodes.free("memory").clip(min=0)
        return 100 * free // max(free.max(), 1)

    def explain_node(self, pod, node):
        return f"has {node.free('memory') / 2**30:.3g} GiB free"
