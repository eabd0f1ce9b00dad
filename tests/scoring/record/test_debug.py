import numpy as np

from scoring import Cycle, NodeResults, Record, Rejection
from scoring.record import debug


def record(roster=("n1", "n2", "n3", "n4")):
    cycle = Cycle(number=1, pod="default/web", profile="p", outcome="scheduled", at=0.0, node=roster[2], feasible=3)
    last = np.array([False, False, False, True])
    rejections = [
        Rejection("Fit", "Insufficient cpu", last),
        Rejection("Fit", "Insufficient memory", last),
        Rejection("Later", "no", last),
    ]
    scores = np.array([[10, 100, 100], [5, 87, 87]], np.uint8)
    return Record(
        cycle, NodeResults(roster, np.ones(4, np.bool_), rejections, np.arange(3), ["B", "A"], [2, 1], scores)
    )


def test_the_table_is_koordinators_with_the_chosen_node_first():
    assert debug.top_scores(record(), 2) == (
        "Top2 scores for Pod: default/web, feasibleNodes: 3, plugins:[A B]\n"
        "| # | Pod | Node | Score | A | B |\n"
        "| --- | --- | --- | ---:| ---:| ---:|\n"
        "| 0 | default/web | n3 | 287 | 87 | 200 |\n"
        "| 1 | default/web | n2 | 287 | 87 | 200 |"
    )


def test_zero_is_off():
    assert debug.top_scores(record(), 0) is None


def test_a_node_has_one_line_for_its_first_failing_plugin():
    assert debug.filter_failures(record()) == [
        'Failed to filter for Pod "default/web" on Node "n4", failedPlugin: Fit, '
        "reason: Insufficient cpu, Insufficient memory"
    ]


def test_a_name_cannot_break_out_of_its_cell():
    assert r"| a\|\<b> c |" in debug.score_table(record(("n1", "n2", "a|<b>\nc", "n4")), 1)
