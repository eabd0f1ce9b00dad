"""What ends any command with one message, and no traceback."""

import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import scoring
from dashboard.cli import main
from tests.support.objects import node, pod, write_list
from tests.support.programs import program


@pytest.fixture
def cluster(tmp_path):
    return write_list(tmp_path / "cluster.json", [node("a"), pod("web")])


@pytest.mark.parametrize("arguments", [["--help"], ["schedule", "cluster.json", "-o", "jsonl"]])
def test_a_full_standard_output(cluster, arguments):
    with Path("/dev/full").open("w") as full:
        command = [program("schedscope"), *arguments]
        done = subprocess.run(command, cwd=cluster.parent, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.endswith("Error: The output can't be written: No space left on device.\n")
    assert "Traceback" not in done.stderr


def test_running_out_of_memory(cluster, monkeypatch):
    monkeypatch.setattr(scoring.Scheduler, "cycles", lambda _: bytes(2**60))
    result = CliRunner().invoke(main, ["schedule", str(cluster)])
    assert result.exit_code == 2
    assert result.stderr.endswith("Error: schedscope ran out of memory. Give it more, or a smaller input.\n")
