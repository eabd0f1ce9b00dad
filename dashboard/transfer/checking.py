"""Opens each stored value of a file once, within a limit, so that none can surprise the web process later."""

from dashboard.latency.histograms import Histograms
from dashboard.transfer.parts import DamagedFileError
from scoring import packing
from scoring.record import block
from scoring.record.cycle import Record
from scoring.record.nodes import Roster
from scoring.scheduler.changes import Change
from scoring.scheduler.state import Checkpoint

# Unpacked. At 50,000 nodes a block is about 1 MiB.
LARGEST_BLOCK = 64 * 2**20
LARGEST_STATE = 2**31


def record(data: bytes, names: Roster) -> Record:
    return block.decode(_within(LARGEST_BLOCK, data, "cycle"), names)


def roster(data: bytes) -> Roster:
    return packing.unpack(_within(LARGEST_BLOCK, data, "list of nodes"), Roster)


def rollup(data: bytes) -> bytes:
    Histograms.unpack(_within(LARGEST_BLOCK, data, "latency rollup"))
    return data


def changes(data: bytes) -> bytes:
    packing.unpack(_within(LARGEST_STATE, data, "batch of changes"), list[Change])
    return data


def checkpoint(data: bytes, after_cycle: int) -> None:
    if packing.unpack(_within(LARGEST_STATE, data, "checkpoint"), Checkpoint).number != after_cycle:
        raise DamagedFileError("a checkpoint is out of place")


def _within(limit: int, data: bytes, what: str) -> bytes:
    if packing.unpacked_size(data) > limit:
        raise DamagedFileError(f"a {what} unpacks to more than the limit of {limit // 2**20:,} MiB")
    return data
