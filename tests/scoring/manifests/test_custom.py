import pytest

from tests.scoring.readers.helpers import exported, read

PROMETHEUS = {"apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus", "metadata": {"name": "main"}}


@pytest.mark.parametrize(
    ("api_version", "kind", "may_create_pods"),
    [
        ("monitoring.coreos.com/v1", "Prometheus", True),
        ("postgresql.cnpg.io/v1", "Cluster", True),
        ("kafka.strimzi.io/v1beta2", "Kafka", True),
        ("jobset.x-k8s.io/v1alpha2", "JobSet", True),
        ("gateway.networking.k8s.io/v1", "Gateway", True),
        ("gateway.networking.k8s.io/v1", "HTTPRoute", False),
        ("monitoring.coreos.com/v1", "ServiceMonitor", False),
        ("cert-manager.io/v1", "Certificate", False),
        ("autoscaling/v2", "HorizontalPodAutoscaler", False),
        ("v1", "ServiceAccount", False),
    ],
)
def test_a_kind_that_may_create_pods_is_named(api_version, kind, may_create_pods, tmp_path):
    inputs = read(tmp_path, [{"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}])
    assert inputs.manifests.unread == ((f"{kind} a",) if may_create_pods else ())


def test_one_with_a_generated_name_is_named_too(tmp_path):
    inputs = read(tmp_path, [PROMETHEUS | {"metadata": {"generateName": "main-"}}])
    assert inputs.manifests.unread == ("Prometheus main-",)


def test_an_exported_one_has_its_pods_already(tmp_path):
    assert not read(tmp_path, [exported(PROMETHEUS)]).manifests.given
