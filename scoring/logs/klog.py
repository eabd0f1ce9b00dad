"""Reads klog's text and JSON formats into entries. Lines that say nothing of scheduling are passed over."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from scoring.logs import entries
from scoring.logs.entries import Entry
from scoring.logs.lines import Line
from scoring.logs.prose import ProseReader

_LONGEST_VALUE = 100_000  # lines

_HEADER = r"[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6}) +\d+ [^ \]]+\] "
_TEXT_LINE = re.compile(_HEADER + r'(?:"([^"]*)")?')
_FIELD = re.compile(r' (\w+)=(?:("[^"\\]*(?:\\.[^"\\]*)*")|([^" ]\S*))')
# Nearly every line of a log with scores is one of these two, so their fields are taken in one match.
_SCORE_LINE = re.compile(
    _HEADER + f'"({entries.PLUGIN_SCORE}|{entries.TOTAL_SCORE})" '
    r'pod="([^"]*)" (?:plugin="([^"]*)" )?node="([^"]*)" score=(-?\d{1,15})$'
)
_decode_json = msgspec.json.Decoder(Entry).decode


@dataclass
class _OpenLine:
    """A structured line that has broken off at `key=<`. Its value follows, indented, up to ` >`."""

    text: str
    value: list[str] = field(default_factory=list)


class KlogParser:
    """For the lines of one container."""

    def __init__(self) -> None:
        self._prose = ProseReader()
        self._open: _OpenLine | None = None

    def parse(self, text: str, wrapper_time: str) -> Iterable[Entry]:
        if score_line := _SCORE_LINE.match(text):
            stamp, message, pod, plugin, node, score = score_line.groups("")
            return (Entry(message, pod, plugin, node, int(score), stamp, wrapper_time),)
        if text.startswith("{"):
            return self._parse_json(text, wrapper_time)
        if header := _TEXT_LINE.match(text):
            self._open = None
            return self._parse_text(header, wrapper_time)
        if self._open:
            return self._continue_value(self._open, text, wrapper_time)
        return self._prose.read_continuation(text)

    def _parse_json(self, text: str, wrapper_time: str) -> Iterable[Entry]:
        try:
            entry = _decode_json(text)
        except (msgspec.DecodeError, RecursionError):
            return ()
        if entry.msg in entries.STRUCTURED:
            entry.stamp, entry.wrapper_time = "", wrapper_time
            return (entry,)
        return self._prose.read_message(entry.msg + "\n", Entry("", wrapper_time=wrapper_time, ts=entry.ts))

    def _parse_text(self, header: re.Match[str], wrapper_time: str) -> Iterable[Entry]:
        text, (stamp, message) = header.string, header.groups()
        if message is None:
            return self._prose.read_message(text[header.end() :], Entry("", stamp=stamp, wrapper_time=wrapper_time))
        if message not in entries.STRUCTURED:
            return ()
        if text.endswith("=<"):
            self._open = _OpenLine(text.removesuffix("<"))
            return ()
        fields = {key: bare or _unquote(quoted) for key, quoted, bare in _FIELD.findall(text, header.end())}
        fields.update(msg=message, stamp=stamp, wrapperTime=wrapper_time)
        try:
            return (msgspec.convert(fields, Entry, strict=False),)
        except msgspec.ValidationError:
            return ()

    def _continue_value(self, line: _OpenLine, text: str, wrapper_time: str) -> Iterable[Entry]:
        if text.startswith(" >"):
            self._open = None
            value = json.dumps("\n".join(line.value), ensure_ascii=False)
            return self.parse(line.text + value + text.removeprefix(" >"), wrapper_time)
        if len(line.value) < _LONGEST_VALUE:
            line.value.append(text.removeprefix("\t"))
        return ()


def _unquote(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    try:
        return msgspec.json.decode(quoted, type=str)
    except msgspec.DecodeError:  # Go also has \x00 and the like, which are as well left as they are
        return quoted[1:-1]


class LogParser:
    """Keeps containers apart, since `kubectl logs --prefix` mixes the lines of several."""

    _MOST_CONTAINERS = 1000

    def __init__(self) -> None:
        self._parsers: dict[str, KlogParser] = {}

    def entries(self, lines: Iterable[Line]) -> Iterator[Entry]:
        parsers = self._parsers
        for container, wrapper_time, text in lines:
            if container not in parsers:
                if len(parsers) >= self._MOST_CONTAINERS:
                    del parsers[next(iter(parsers))]
                parsers[container] = KlogParser()
            yield from parsers[container].parse(text, wrapper_time)
