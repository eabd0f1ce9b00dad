"""Parses JSON and YAML into JSON documents, so that everything after this reads one format."""

import re
from typing import Any

import msgspec

from scoring.errors import InputError
from scoring.readers.pieces import YAML_ANCHOR, Piece, is_json

MAX_ALIAS_BYTES = 64 * 2**20
TOO_DEEP = "it is nested too deeply to be a Kubernetes object"

_JSON_DOCUMENTS = msgspec.json.Decoder(msgspec.Raw)
_OPENING = bytes.maketrans(b"{", b"[")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_OPEN_BRACKETS = b"[" * 5000


def parse_documents(piece: Piece) -> list[msgspec.Raw]:
    if not is_json(piece.text):
        return _parse_yaml(piece)
    try:
        return _JSON_DOCUMENTS.decode_lines(piece.text)
    except msgspec.DecodeError as error:
        if b"\n---" in piece.text:  # JSON documents in a YAML stream
            return _parse_yaml(piece)
        raise InputError(_json_problem(piece, str(error))) from None


def without_nulls(value: Any) -> Any:
    """The value as the API server sees it: a null field is absent, and every key is a string."""
    if isinstance(value, dict):
        return {str(key): without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


def _json_problem(piece: Piece, error: str) -> str:
    found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", error)
    if not found:
        return "the JSON stops short of its end; was the file cut off?"
    line = piece.line_offset + piece.text.count(b"\n", 0, int(found[2])) + 1
    return f"line {line}: not valid JSON: {found[1]}"


def _parse_yaml(piece: Piece) -> list[msgspec.Raw]:
    import ryaml

    # The parser's time grows with the square of the number of open brackets.
    if _OPEN_BRACKETS in piece.text.translate(_OPENING, _NOT_BRACKETS):
        raise InputError(TOO_DEEP)
    try:
        documents = ryaml.loads_all(bytes(piece.text))
    except ryaml.InvalidYamlError as error:
        problem = re.sub(r"line (\d+)", lambda line: f"line {int(line[1]) + piece.line_offset}", str(error))
        raise InputError(f"not valid YAML: {re.sub(r'^[A-Za-z]+ error: ', '', problem)[:200]}") from None
    except (ValueError, AttributeError, LookupError):  # their messages would quote the value
        raise InputError("not valid YAML: a date or a tagged value is malformed; put it in quotes") from None
    if YAML_ANCHOR.search(piece.text) and _expanded_size(documents, {}) > 2 * len(piece.text) + MAX_ALIAS_BYTES:
        raise InputError(f"its YAML aliases expand to more than {MAX_ALIAS_BYTES // 2**20} MiB")
    return [msgspec.Raw(_as_json(document)) for document in documents if document is not None]


def _expanded_size(value: object, sizes: dict[int, int]) -> int:
    """Roughly its size as JSON. Aliases share one object, which is measured once."""
    if not isinstance(value, dict | list | tuple | set):
        return len(value) + 2 if isinstance(value, str | bytes) else 4
    if id(value) not in sizes:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        sizes[id(value)] = 2 + sum(_expanded_size(part, sizes) for part in parts)
    return sizes[id(value)]


def _as_json(document: object) -> bytes:
    try:
        return msgspec.json.encode(document)
    except TypeError:  # YAML reads keys such as `on` and `null` as other things than strings
        return msgspec.json.encode(without_nulls(document))
