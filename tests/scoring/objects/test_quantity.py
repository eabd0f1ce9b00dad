from decimal import ROUND_CEILING, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.objects.quantity import amount, readable, thousandths

SCALES = {"": "1", "n": "1e-9", "u": "1e-6", "m": "1e-3", "k": "1e3", "G": "1e9", "e2": "100", "E-2": "0.01"}
SCALES |= {"Ki": "1024", "Gi": "1073741824"}


@pytest.mark.parametrize(
    ("resource", "quantity", "expected"),
    [
        ("cpu", "250m", 250),
        ("cpu", 0.1, 100),  # not 101, though the float is a little above 0.1
        ("cpu", ".5", 500),
        ("cpu", "+2.", 2000),
        ("cpu", "1n", 1),
        ("memory", "12e6", 12_000_000),
        ("memory", "0.1Gi", 107_374_183),  # 107,374,182.4
        ("memory", "1500m", 2),
        ("memory", "1E", 10**18),
        ("memory", "9Ei", 2**63 - 1),
    ],
)
def test_amounts(resource, quantity, expected):
    assert amount(resource, quantity) == expected


@pytest.mark.parametrize("text", ["", "1K", "1gi", "1GB", "1e3Mi", "1_000", "1,5", "1 Gi", "NaN", "-1", "Mi", "\u0663"])
def test_what_kubernetes_refuses(text):
    with pytest.raises(ValueError, match=r"is not a quantity|is negative"):
        thousandths(text)


@given(st.decimals(0, 10**6, places=6), st.sampled_from(list(SCALES)))
def test_it_agrees_with_decimal_arithmetic(number, suffix):
    exact = number * Decimal(SCALES[suffix]) * 1000
    assert thousandths(f"{number:f}{suffix}") == exact.to_integral_value(ROUND_CEILING)


def test_readable():
    assert [readable("cpu", units) for units in (0, 250, 1500, 10_000)] == ["0", "250m", "1.5", "10"]
    assert [readable("memory", units) for units in (12, 1_610_612_736)] == ["12 B", "1.5 GiB"]
    assert readable("example.com/gpu", 1200) == "1,200"
