"""Time a run through Celery with viewers attached, in both modes, on loopback.

    python -m benchmarks.streaming [VIEWERS]

It schedules 20,000 pods on 5,000 nodes. The delay is from the start of a message's oldest cycle to its arrival.
One more viewer connects and then never reads.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
from websockets.asyncio.client import connect

from tests.support.objects import node, pod, write_list
from tests.support.server import Server
from tests.support.services import Postgres, Redis

NODES, PODS = 5000, 20_000


class Item(msgspec.Struct):
    at: float


class Message(msgspec.Struct):
    cursor: int = 0
    items: list[Item] = []


def stream_of(server: Server) -> connect:
    address, headers = f"ws://127.0.0.1:{server.port}/ws/runs/1", {"Authorization": f"Bearer {server.token}"}
    return connect(address, additional_headers=headers, proxy=None, close_timeout=1)


async def view(server: Server) -> list[float]:
    delays = []
    async with stream_of(server) as stream:
        async for text in stream:
            message = msgspec.json.decode(text, type=Message)
            if message.items:
                delays.append(time.time() - message.items[0].at)
            if message.cursor >= PODS:
                break
    return delays


async def view_together(server: Server, viewers: int) -> list[float]:
    async with asyncio.timeout(180), stream_of(server) as stalled:
        stalled.transport.pause_reading()
        return [delay for each in await asyncio.gather(*(view(server) for _ in range(viewers))) for delay in each]


def measure(mode: str, viewers: int, **settings: str) -> None:
    nodes = [node(f"node-{index}", cpu=str(8 + index % 57)) for index in range(NODES)]
    pods = [pod(f"web-{index}", cpu=f"{100 + index % 40 * 10}m") for index in range(PODS)]
    with tempfile.TemporaryDirectory() as scratch:
        cluster = write_list(Path(scratch, "cluster.json"), nodes + pods)
        with Server(Path(scratch), cluster, **settings) as server:
            delays = asyncio.run(view_together(server, viewers))
            first, last = (server.api(f"/api/cycles?limit=1&sort={end}")["items"][0] for end in ("oldest", "newest"))
    median, p95 = np.percentile(delays, [50, 95]) * 1e3
    rate = PODS / (last["at"] - first["at"])
    print(f"{mode:8} {viewers} viewers: {rate:,.0f} cycles a second, delay median {median:.0f} ms, p95 {p95:.0f} ms")


if __name__ == "__main__":
    viewers = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    measure("embedded", viewers)
    with Postgres() as postgres, Redis() as redis:
        measure("scaled", viewers, DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url())
