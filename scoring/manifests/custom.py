"""Tells which kinds may have an operator that creates pods. A manifest can't show it: an empty Prometheus makes one."""

_PODLESS_GROUPS = {
    "bitnami.com",
    "cert-manager.io",
    "cilium.io",
    "cloud.google.com",
    "configuration.konghq.com",
    "elbv2.k8s.aws",
    "external-secrets.io",
    "networking.gke.io",
    "networking.istio.io",
    "policy.linkerd.io",
    "route.openshift.io",
    "secrets-store.csi.x-k8s.io",
    "security.istio.io",
    "security.openshift.io",
    "traefik.containo.us",
    "traefik.io",
}
_PODLESS_KINDS = {
    "keda.sh": {"ScaledObject", "TriggerAuthentication"},
    "monitoring.coreos.com": {"AlertmanagerConfig", "PodMonitor", "Probe", "PrometheusRule", "ServiceMonitor"},
}


def may_create_pods(group: str, kind: str) -> bool:
    """For a kind that isn't one of the workloads. A custom one may, unless it is known not to."""
    if (group, kind) == ("gateway.networking.k8s.io", "Gateway"):  # Istio and Envoy Gateway start proxies for it
        return True
    is_built_in = "." not in group or group.endswith(".k8s.io")
    return not (is_built_in or group in _PODLESS_GROUPS or kind in _PODLESS_KINDS.get(group, ()))
