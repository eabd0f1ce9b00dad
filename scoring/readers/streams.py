"""Turns paths, folders, standard input, gzip, tar and zip into named streams. Nothing is extracted to disk."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from scoring.errors import InputError

STANDARD_INPUT = "standard input"
MAX_BYTES = 8 * 2**30
MAX_FILES = 1_000_000
MAX_ARCHIVE_DEPTH = 4
MAX_COMPRESSION = 500  # dumps shrink 20 to 200 times, and a run of one byte 1,000 times
_ALWAYS_UNPACKED = 64 * 2**20
_BUFFER = 2**16
_ENOUGH_TO_IDENTIFY = 512


Source = Any  # a buffered binary file; the standard library's stubs omit `read1` from those of tar and zip


class StreamError(InputError):
    """A file can't be read or unpacked. The message names it."""


class Stream(NamedTuple):
    name: str  # for messages: `cluster.yaml`, `bundle.tar.gz/cluster-resources/nodes.json`, `standard input`
    file: "io.BufferedReader[Any]"  # good only until the next stream is asked for
    named: bool  # the user named this very file, as opposed to a folder or archive that holds it

    def text(self) -> io.TextIOWrapper:
        """The file as text with `\\n` line ends, from UTF-8 or UTF-16 with or without a byte order mark."""
        return io.TextIOWrapper(self.file, json.detect_encoding(self.file.peek()), errors="replace")


def open_streams(paths: Iterable[str], *, max_bytes: int = MAX_BYTES) -> Iterator[Stream]:
    """Every plain file in or under the paths, one at a time. `max_bytes` bounds each path, once unpacked."""
    for path in paths:
        unpacker = _Unpacker(max_bytes)
        if path == "-":
            yield from unpacker.unpack(STANDARD_INPUT, sys.stdin.buffer, named=True)
        elif Path(path).is_dir():
            for member in _files_under(path):
                yield from unpacker.open(member, named=False)
        else:
            yield from unpacker.open(Path(path), named=True)


def _files_under(folder: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise StreamError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_hidden(name))
        yield from filter(Path.is_file, paths)


def _is_hidden(path: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePosixPath(path).parts)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor has exceptions of its own, with no common base
        reason = getattr(error, "strerror", None) or f"it is damaged, cut short or can't be unpacked ({error})"
        raise StreamError(f"{name}: {reason}") from None


class _Unpacker:
    """Unpacks what one path holds, and keeps it within the limits."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes_by_depth = [0] * (MAX_ARCHIVE_DEPTH + 1)
        self._files = 0

    def open(self, path: Path, *, named: bool) -> Iterator[Stream]:
        with _reading(str(path)), path.open("rb") as file:
            if named:
                self._check_size(str(path), path.stat().st_size)
            yield from self.unpack(str(path), file, named=named)

    def unpack(self, name: str, source: Source, *, named: bool, depth: int = 0) -> Iterator[Stream]:
        self._count_file(name)
        if depth > MAX_ARCHIVE_DEPTH:
            raise StreamError(f"{name}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep; unpack it first")
        file = io.BufferedReader(_Metered(self, name, source, depth), _BUFFER)
        start = file.peek()
        with _reading(name):
            if start.startswith(b"\x1f\x8b"):
                import gzip

                yield from self.unpack(name, gzip.GzipFile(fileobj=file), named=named, depth=depth + 1)
            elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from self._unpack_members(name, _zip_members(file), depth)
            elif start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
                yield from self._unpack_members(name, _tar_members(file), depth)
            else:
                yield Stream(name, file, named)

    def _unpack_members(self, name: str, members: Iterable[tuple[str, Source | None]], depth: int) -> Iterator[Stream]:
        for member, file in members:
            if file is None or _is_hidden(member):
                self._count_file(name)
            else:
                yield from self.unpack(f"{name}/{member.removeprefix('./')}", file, named=False, depth=depth + 1)

    def count_bytes(self, name: str, size: int, depth: int) -> None:
        self._bytes_by_depth[depth] += size
        total = self._bytes_by_depth[depth]
        self._check_size(name, total)
        if total > max(_ALWAYS_UNPACKED, MAX_COMPRESSION * self._bytes_by_depth[0]):
            raise StreamError(f"{name}: it unpacks to over {MAX_COMPRESSION} times its size; unpack it first")

    def _check_size(self, name: str, size: int) -> None:
        if size > self._max_bytes:
            raise StreamError(f"{name}: the input is larger than the limit of {self._max_bytes / 2**30:g} GiB")

    def _count_file(self, name: str) -> None:
        self._files += 1
        if self._files > MAX_FILES:
            raise StreamError(f"{name}: the input has more than {MAX_FILES:,} files")


class _Metered(io.RawIOBase):
    """Counts what is read, and turns a failure into a message. It hands on what a pipe has without waiting."""

    def __init__(self, unpacker: _Unpacker, name: str, source: Source, depth: int) -> None:
        self._unpacker = unpacker
        self._name = name
        self._source = source
        self._depth = depth
        self._at_start = True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reading(self._name):
            data = self._source.read1(len(buffer))
            is_line = data.endswith(b"\n") and b"\0" not in data  # so it is no archive's header
            if self._at_start and not is_line:
                data += self._source.read(max(0, _ENOUGH_TO_IDENTIFY - len(data)))
            self._at_start = False
        self._unpacker.count_bytes(self._name, len(data), self._depth)
        buffer[: len(data)] = data
        return len(data)


def _tar_members(file: IO[bytes]) -> Iterator[tuple[str, Source | None]]:
    """Links and devices come without a file, so they are never followed."""
    import tarfile

    with tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            yield member.name, archive.extractfile(member) if member.isfile() else None


def _zip_members(file: IO[bytes]) -> Iterator[tuple[str, Source | None]]:
    import shutil
    import stat
    import tempfile
    import zipfile

    with tempfile.TemporaryFile() as seekable:  # a zip file's index is at its end
        shutil.copyfileobj(file, seekable)
        with zipfile.ZipFile(seekable) as archive:
            for member in archive.infolist():
                is_plain = not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)
                # Windows PowerShell writes backslashes.
                yield member.filename.replace("\\", "/"), archive.open(member) if is_plain else None
