import pytest

from scoring import InputError
from scoring.release import choose_version


@pytest.mark.parametrize(
    ("asked", "server", "kubelets", "expected", "note"),
    [
        ("1.32", "v1.35.1", ["v1.33.0"], (1, 32, 3), None),
        (None, "v1.35.1+k3s1", ["v1.33.0"], (1, 35, 1), None),
        (None, None, ["v1.32.9", "v1.33.5-eks-113cf36", ""], (1, 33, 5), None),
        (None, None, [""], (1, 34, 3), "1.34 was assumed"),
        (None, None, ["v1.28.4-gke.1"], (1, 32, 3), "1.28 is not modelled, so the nearest release, 1.32"),
        ("1.40", None, [], (1, 36, 3), "1.40 is not modelled, so the nearest release, 1.36"),
    ],
)
def test_the_flag_then_the_server_then_the_newest_kubelet(asked, server, kubelets, expected, note):
    version, notes = choose_version(asked, server=server, kubelets=kubelets)
    assert version == expected
    assert note in notes[0] if note else not notes


def test_nonsense_is_refused():
    with pytest.raises(InputError, match="not a Kubernetes version"):
        choose_version("latest", server=None, kubelets=[])
