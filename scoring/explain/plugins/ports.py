from collections.abc import Iterator

from msgspec.structs import replace

from scoring.arrays import Indices
from scoring.cluster.pods import PodInfo
from scoring.cluster.shape import ANY_ADDRESS, HostPort
from scoring.explain import edits, rivals, words
from scoring.explain.explainer import CHANGE, Explainer, Finding, Remedy
from scoring.explain.new_node import adding_a_node
from scoring.objects.pod import Container
from scoring.plugins.node_ports import clash, clashing_ports


class Ports(Explainer):
    def blockers(self, node: int) -> Iterator[str]:
        for other in self._holders(node):
            ports = words.listed(map(_port, dict.fromkeys(clashing_ports(self.pod.shape.host_ports, other))))
            yield f"It has host port {ports} taken by {other.key}."

    def culprits(self, nodes: Indices) -> Iterator[Finding]:
        hints = list(rivals.hints(self.pod, self._holders(int(nodes[0]))))
        if self.attempt.spec.host_network:
            hints.append("The pod uses hostNetwork, which makes each of its containerPorts a host port.")
        return (Finding(text, [*details, *hints]) for text, details in super().culprits(nodes))

    def remedies(self, node: int) -> Iterator[Remedy]:
        holders, spec = self._holders(node), self.attempt.spec
        held = [port for other in holders for port in other.shape.host_ports]
        taken = {port.port for port in self.pod.shape.host_ports if any(clash(port, other) for other in held)}
        if taken:
            edited = edits.with_spec(
                self.pod.pod,
                containers=tuple(_without(container, taken) for container in spec.containers),
                init_containers=tuple(_without(container, taken) for container in spec.init_containers),
            )
            yield Remedy(f"stop asking for host port {words.listed(map(str, sorted(taken)))}", CHANGE, edited)
        yield from edits.clearing(holders)
        if not self.attempt.narrowed:
            yield adding_a_node(self.cluster, self.table.nodes[node], self.pod.shape.requests.real)

    def _holders(self, node: int) -> list[PodInfo]:
        residents = self.cluster.residents(self.table.names[node])
        return [other for other in residents if clashing_ports(self.pod.shape.host_ports, other)]


def _port(port: HostPort) -> str:
    address = "" if port.address == ANY_ADDRESS else f"{port.address}:"
    return f"{address}{port.port}/{port.protocol}"


def _without(container: Container, host_ports: set[int]) -> Container:
    return replace(container, ports=tuple(port for port in container.ports if port.host_port not in host_ports))
