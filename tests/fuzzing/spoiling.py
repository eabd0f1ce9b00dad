"""Small random changes to valid input. `chance` is a `random.Random`."""

import copy
import re

NUMBERS = [0, -1, 1, 2, 101, 2**31 - 1, 2**31, 2**53, 2**63 - 1, -(2**63), 2**64 - 1, 0.5, 1e308, float("nan")]
TEXTS = [
    *[
        "",
        " ",
        "/",
        "a/b/c",
        "\0",
        "\n",
        "é𝄞",
        "%s{}",
        "x" * 300,
        "null",
        "-",
        "0",
        "-1",
        "1.5",
        "50%",
        "101%",
        "٣",
        "²",
    ],
    *["9Ei", "1e999", "1e-999", "9223372036854775807", "9" * 30, "9" * 5000, "1n", "0-9999999999", "1h", "NaN"],
    *["0000-01-01T00:00:00Z", "9999-12-31T23:59:60Z", "0001-01-01T00:00:00+14:00", "{", "[]", '{"a":1}', "null"],
    *["In", "NotIn", "Exists", "Gt", "Lt", "metadata.name", "kubernetes.io/hostname"],
]
_OTHER_SHAPES = [None, True, [], {}, [None], [[]], [{}], [""], {"": ""}, {"a": None}, {"a": {}}]
_FRAGMENTS = [
    *(each.encode() for each in TEXTS),
    b"\xff",
    b'"',
    b"\\",
    b"\r",
    b"\\ud800",
    b"&a ",
    b"*a",
    b"---\n",
    b"\t",
]
_WORD = re.compile(rb"[\w.]+")


def spoil_tree(chance, tree, within=""):
    """A copy of parsed JSON or MessagePack with a few values changed. `within` is a pattern for their paths."""
    tree = copy.deepcopy(tree)
    places = [(parent, key) for path, parent, key in _places(tree, "") if re.search(within, path)]
    for _ in range(chance.randint(1, 3) if places else 0):
        parent, key = chance.choice(places)
        other_parent, other_key = chance.choice(places)
        if _has(parent, key) and _has(other_parent, other_key):
            _spoil_place(chance, parent, key, other_parent[other_key])
    return tree


def spoil_bytes(chance, data):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 1, 1, 8, 200])
        if chance.random() < 0.6 and (word := _WORD.search(data, start)):
            start, end = word.span()
        elsewhere = chance.randint(0, len(data))
        choices = [
            b"",
            data[elsewhere : elsewhere + 100],
            bytes([chance.randint(0, 255)]),
            *[chance.choice(_FRAGMENTS)] * 4,
        ]
        data = data[:start] + chance.choice(choices) + data[end:]
    return data[: chance.randint(0, len(data))] if chance.random() > 0.9 else data


def spoil_lines(chance, lines):
    """Some are lost, repeated, moved or spoilt."""
    lines = list(lines)
    for _ in range(chance.randint(1, 12)):
        index = chance.randrange(len(lines))
        choices = [b"", chance.choice(lines), *[spoil_bytes(chance, lines[index])] * 4]
        lines[index] = chance.choice(choices)
    return b"".join(lines)


def _places(tree, path):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield f"{path}.{key}", tree, key
            yield from _places(tree[key], f"{path}.{key}")


def _has(parent, key):
    return key in parent if isinstance(parent, dict) else key < len(parent)


def _spoil_place(chance, parent, key, other):
    """Mostly with a value of the same type, which gets past the first check."""
    value, roll = parent[key], chance.random()
    if roll < 0.15:
        del parent[key]
    elif roll < 0.25:
        parent[key] = copy.deepcopy(chance.choice([other, *_OTHER_SHAPES]))
    elif isinstance(value, bytes):
        parent[key] = spoil_bytes(chance, value)
    elif isinstance(value, str):
        parent[key] = chance.choice([*TEXTS, *[other] * 10] if isinstance(other, str) else TEXTS)
    elif isinstance(value, int | float):
        parent[key] = not value if isinstance(value, bool) else chance.choice(NUMBERS)
    elif isinstance(value, list | dict):
        parent[key] = value * 2 if isinstance(value, list) and roll < 0.6 else type(value)()
