import random

import ryaml
import yaml

from scoring.whatif import yaml_text

WORDS = [
    "y",
    "No",
    "on",
    "~",
    "",
    " a",
    "12e34",
    "0o7",
    "010",
    "1:30",
    "2Gi",
    "5m",
    "a: b",
    "a:",
    "#",
    "-",
    "é\n",
    "<<",
]


def anything(chance, depth):
    if not depth or chance.random() < 0.3:
        return chance.choice([*WORDS, "registry.example.com/web:1.2", 0, 7, 0.5, True, None])
    items = [anything(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if chance.random() < 0.5 else {chance.choice(WORDS): item for item in items}


def test_yaml_1_1_and_1_2_both_read_back_what_was_written():
    chance = random.Random(1)
    for _ in range(300):
        document = {"top": anything(chance, 4)}
        text = yaml_text.dump(document)
        assert yaml.safe_load(text) == ryaml.loads(text) == document


def test_only_what_could_be_mistaken_is_quoted():
    text = yaml_text.dump({"labels": {"ok": "y", "hash": "12e34"}, "items": [{"cpu": "250m", "tier": "web"}]})
    assert text == 'labels:\n  ok: "y"\n  hash: "12e34"\nitems:\n  - cpu: 250m\n    tier: web\n'
