"""The envelope of everything that is stored: a version byte, then zstd-compressed MessagePack."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")

_VERSION = b"\x01"


class DamagedDataError(ValueError):
    """Stored bytes are corrupt, or were written by a later release."""


class _Codecs(threading.local):
    """zstd contexts are costly to make and unsafe to share between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack(value: object) -> bytes:
    return _VERSION + _codecs.compressor.compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[T]) -> T:
    if data[:1] != _VERSION:
        raise DamagedDataError("the data was written by a later release of schedscope, or not by schedscope")
    try:
        return msgspec.msgpack.decode(_codecs.decompressor.decompress(data[1:]), type=kind)
    except (zstandard.ZstdError, msgspec.DecodeError) as error:
        raise DamagedDataError(str(error)) from error
