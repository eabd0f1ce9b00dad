import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.cluster.selectors import Requirement, Selector
from scoring.errors import InputError
from scoring.scheduler.pod_filter import parse_selector

LABELS = {"app": "web", "example.com/tier": "front", "blank": ""}
WORDS = st.sampled_from(["a", "in", "notin", "B.2-c"])
REQUIREMENTS = st.builds(Requirement, WORDS, st.none() | st.frozensets(WORDS, min_size=1), st.booleans())


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        (" ", True),
        ("app=web", True),
        (" app == web , example.com/tier ", True),
        ("app=web,app=db", False),
        ("app!=web", False),
        ("absent!=web", True),
        ("app in (db, web),blank=", True),
        ("app notin(db,web)", False),
        ("absent notin (web)", True),
        ("!absent", True),
        ("! app", False),
    ],
)
def test_selectors_match_as_kubectls_do(text, matches):
    assert parse_selector(text).matches(LABELS) is matches


@pytest.mark.parametrize(
    "text", ["app=web,", "=web", "app: web", "app in web", "app in (a b)", "app in (a", "n>1", "!a=b"]
)
def test_a_mistake_is_refused(text):
    with pytest.raises(InputError, match="is not a label selector"):
        parse_selector(text)


@settings(max_examples=50)
@given(st.frozensets(REQUIREMENTS, min_size=1, max_size=4).map(Selector))
def test_what_a_selector_prints_reads_back(selector):
    assert parse_selector(str(selector)) == selector


@settings(max_examples=100)
@given(st.text("ain ,()=!/\n", max_size=12))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert isinstance(parse_selector(text), Selector)
