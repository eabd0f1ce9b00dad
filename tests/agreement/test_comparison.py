import pytest

from tests.agreement.comparison import difference

SCORED = {
    "pod": "shop/web",
    "node": "a",
    "evaluated": 4,
    "feasible": 3,
    "scores": {"a": {"Fit": 90}, "b": {"Fit": 90}, "c": {"Fit": 10}},
    "totals": {"a": 90, "b": 90, "c": 10},
}
REFUSED = {"pod": "shop/web", "node": None, "message": "0/1 nodes are available: 1 Too many pods. not found"}
PREEMPTING = {"pod": "shop/web", "nominated": "a", "victims": ["shop/x", "shop/y"]}


@pytest.mark.parametrize(
    ("theirs", "change"),
    [(SCORED, {"node": "b"}), (REFUSED, {"evaluated": 1}), (PREEMPTING, {"victims": ["shop/y", "shop/x"]})],
)
def test_ties_order_of_victims_and_further_keys_are_no_difference(theirs, change):
    assert difference(theirs, theirs | change) is None


@pytest.mark.parametrize(
    ("theirs", "change", "start"),
    [
        (SCORED, {"node": "c"}, "node is 'c'"),
        (SCORED, {"feasible": 2}, "feasible is 2"),
        (SCORED, {"scores": SCORED["scores"] | {"c": {"Fit": 10, "Image": 0}}}, "scores[c][Image] is 0"),
        (REFUSED, {"message": "0/1 nodes are available: 1 Too many pods."}, "message is"),
        (REFUSED, {"victims": ["shop/x"]}, "victims is"),
        (PREEMPTING, {"victims": ["shop/x"]}, "victims is"),
    ],
)
def test_a_difference_is_named(theirs, change, start):
    assert difference(theirs, theirs | change).startswith(start)
