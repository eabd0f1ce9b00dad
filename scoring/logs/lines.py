"""From a log's bytes to the lines that the scheduler wrote, without what a runtime or kubectl put around them."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator

import msgspec

LONGEST_LINE = 16 * 2**20  # characters; the rest of a longer line is dropped

Line = tuple[str, str, str]
"""The container that wrote it and the RFC 3339 time that its wrapper gives (either may be empty), then its text."""

_WRAPPER = re.compile(
    r"(?:\[(pod/[^\] ]+)\] )?"  # kubectl logs --prefix
    r"(?:(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d))(?: |$)"  # kubectl logs --timestamps, or a CRI file…
    r"(?:std(?:err|out) ([FP])(?: |$))?)?"  # …which also says whether the line is full or partial
)


class _DockerLine(msgspec.Struct, gc=False):
    log: str
    time: str = ""


_decode_docker = msgspec.json.Decoder(_DockerLine).decode


class LineSplitter:
    """Takes a file in chunks that may end anywhere, even within a character."""

    def __init__(self, first_chunk: bytes) -> None:
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(first_chunk))(errors="replace")
        self.rest = ""  # what follows the last line break

    def split(self, chunk: bytes) -> list[str]:
        lines = self._decoder.decode(chunk).replace("\r", "").split("\n")
        lines[0] = (self.rest + lines[0])[:LONGEST_LINE]
        self.rest = lines.pop()
        return lines


class Unwrapper:
    def __init__(self) -> None:
        self._partial = ""  # runtimes break lines at 16 KiB

    def unwrap(self, lines: Iterable[str]) -> Iterator[Line]:
        for line in lines:
            if line.startswith("{") and '"log":' in line:
                try:
                    docker = _decode_docker(line)
                except (msgspec.DecodeError, RecursionError):
                    continue
                container, time, text = "", docker.time, docker.log.rstrip("\r\n")
                is_partial = not docker.log.endswith("\n")
            elif line.startswith(("2", "[")) and (wrapper := _WRAPPER.match(line)):
                container, time, tag = wrapper.groups("")
                text, is_partial = line[wrapper.end() :], tag == "P"
            else:
                yield "", "", line
                continue

            if is_partial:
                self._partial = (self._partial + text)[:LONGEST_LINE]
            else:
                yield container, time, self._partial + text
                self._partial = ""
