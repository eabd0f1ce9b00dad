"""However a text is cut, the same documents and items come out as from PyYAML or `json` reading it whole."""

import json
from unittest import mock

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scoring.readers import dumps, pieces, read_inputs
from scoring.readers.documents import parse_documents
from tests.scoring.readers.helpers import SAMPLES, refusal

AWKWARD = ["\n- ", "\n---\n", "},\n", "\n{", "items:", " &a ", "*a", "<<: ", "é", "a", "yes", "1", " ", '"']
TEXTS = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers(-9, 9) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
LISTS = st.lists(st.fixed_dictionaries({"spec": VALUES}), max_size=8).map(
    lambda items: {"apiVersion": "v1", "items": items, "kind": "List"}
)


def documents_in(text, size):
    data = text.encode()
    with mock.patch.object(pieces, "PIECE_BYTES", size):
        cut = list(pieces.cut_into_pieces(data[start : start + size] for start in range(0, len(data), size)))
    return [json.loads(bytes(raw)) for piece in cut for raw in parse_documents(piece)]


def items_in(text, size):
    return [item for document in documents_in(text, size) for item in document["items"]]


@given(st.lists(LISTS, min_size=1, max_size=3), st.integers(1, 200), st.sampled_from([None, 2, 4, "\t"]))
def test_json(lists, size, indent):
    text = "".join(json.dumps(one, indent=indent) + "\n" for one in lists)
    assert items_in(text, size) == [item for one in lists for item in one["items"]]


@given(st.lists(LISTS, min_size=1, max_size=3), st.integers(1, 200))
def test_yaml(lists, size):
    text = yaml.safe_dump_all(lists, allow_unicode=True)
    assert items_in(text, size) == [item for one in yaml.safe_load_all(text) for item in one["items"]]


def test_anchors_and_merges_reach_across_a_long_list():
    text = "items:\n- &first {a: 1, b: 2}\n" + "- <<: *first\n  b: 3\n" * 50
    assert items_in(text, 64) == yaml.safe_load(text)["items"]


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 500)
    monkeypatch.setattr(dumps, "_CHUNK", 300)


@pytest.mark.parametrize("name", ["get.json", "get.yaml", "cluster-info-dump.txt", "cluster-info-dump.yaml"])
def test_real_files_read_the_same_in_small_pieces(name, request):
    whole = read_inputs([str(SAMPLES / name)])
    request.getfixturevalue("small_pieces")
    assert read_inputs([str(SAMPLES / name)]) == whole


@pytest.mark.parametrize("size", [*range(40, 400, 40), 2**20])
def test_objects_appended_to_a_list_keep_their_own_keys(size):
    listed = {"apiVersion": "v1", "items": [{"spec": number} for number in range(9)], "kind": "List"}
    plain = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"uid": "1"}}
    zonal = plain | {"allowVolumeExpansion": True, "allowedTopologies": [{"a": [1]}, {"b": 2}], "mountOptions": ["ro"]}
    *parts, first, second, third = documents_in("".join(map(yaml.safe_dump, [listed, zonal, plain, zonal])), size)
    assert [item for part in parts for item in part["items"]] == listed["items"]
    assert [first, second, third] == [zonal, plain, zonal]


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("name", ["get.json", "get.yaml", "cluster-info-dump.txt", "cluster-info-dump.yaml"])
def test_a_syntax_error_has_its_line_in_the_whole_file(name, tmp_path):
    lines = (SAMPLES / name).read_text().splitlines()
    index = max(number for number, line in enumerate(lines) if "schedulerName" in line)
    lines[index] += " a: b: c"
    assert f"line {index + 1}" in refusal(tmp_path, "\n".join(lines))
