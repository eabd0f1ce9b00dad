"""The embedded mode on a small disk of its own: a tmpfs that only the server's mount namespace has."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.dashboard.builders import cluster
from tests.dashboard.workers.disturbing import (
    PODS,
    assert_ends_undisturbed,
    try_upload,
)
from tests.support.processes import wait_for
from tests.support.programs import program
from tests.support.server import Server

DISK_BYTES = 96 * 2**20


@pytest.fixture
def server(tmp_path, gate):
    apart = f"{program('unshare')} --user --map-root-user --mount"
    mount = f"mount -t tmpfs -o size={DISK_BYTES} tmpfs"
    (tmp_path / "home").mkdir()
    if subprocess.run(f"{apart} {mount} home", shell=True, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("a small disk needs user namespaces, which this system doesn't give to this user")
    launcher = tmp_path / "on-a-small-disk"
    launcher.write_text(
        f"""#!/bin/sh\nexec {apart} sh -c '{mount} home && exec "$@"' - "{program("schedscope")}" "$@"\n"""
    )
    launcher.chmod(0o700)
    with Server(tmp_path, executable=launcher, **gate.settings) as running:
        yield running


def fill(ballast):
    assert shutil.disk_usage(ballast.parent).total == DISK_BYTES  # never any other disk
    with contextlib.suppress(OSError), ballast.open("ab", buffering=0) as file:
        os.posix_fallocate(file.fileno(), 0, file.tell() + shutil.disk_usage(ballast.parent).free - 2**20)
        for _ in range(DISK_BYTES // 4096):
            file.write(bytes(4096))


def test_a_run_says_that_the_disk_is_full_and_carries_on_when_there_is_room(server, gate):
    ballast = Path(f"/proc/{server.web.popen.pid}/root{server.home}/ballast")
    run_id = gate.start_run(server)
    gate.wait_until_reached()
    fill(ballast)
    gate.opened.set()
    wait_for(lambda: "interrupted by the database" in server.web.output(), "the worker to notice")

    run = server.api(f"/api/runs/{run_id}")
    assert 0 < run["cycles"] < PODS
    assert "disk that holds schedscope’s data is full" in run["error"]
    fill(ballast)
    status, text = try_upload(server, cluster(pods=1000))
    assert (status, "is full" in text) == (507, True), text

    ballast.unlink()
    assert_ends_undisturbed(server, gate, run_id)
    assert server.api(f"/api/runs/{run_id}")["error"] == ""
    assert "Traceback" not in server.web.output()
