"""The example package, installed by pip and run by the command line."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.scoring.engine import column, profile, reasons
from tests.support.programs import ROOT, program
from tests.support.server import clean_environment

EXAMPLE = ROOT / "examples" / "plugin"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = ["install", "--no-index", "--no-build-isolation", f"--target={folder}", EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return folder


def schedscope(site, command, *arguments, config=EXAMPLE / "config.yaml"):
    line = [program("schedscope"), command, EXAMPLE / "cluster.yaml", "--config", config, *arguments]
    return subprocess.run(line, capture_output=True, text=True, env=clean_environment(PYTHONPATH=site))


def test_its_plugins_are_ordinary_columns(site):
    database, report = map(json.loads, schedscope(site, "schedule", "--output=jsonl").stdout.splitlines())
    assert reasons(database) == {"spot": ["node(s) were spot instances"]}
    assert column(database, "MostFreeMemory") == {"small": 100, "large": 200}  # 8 and 16 of 16 GiB, with weight 2
    assert column(report, "MostFreeMemory") == {"small": 50, "large": 74, "spot": 200}  # 8, 12 and 32 of 32 GiB
    assert column(report, "KeepOffSpot") == {"small": 100, "large": 100, "spot": 0}
    assert report["durations_ns"]["plugins"]["Filter"]["KeepOffSpot"] > 0


def test_a_plugin_explains_itself(site):
    assert "has 16 GiB free" in schedscope(site, "explain", "--pod=default/database", "--output=json").stdout


def test_a_package_that_is_broken_is_named_and_harms_no_other_run(site, tmp_path):
    broken = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("__pycache__"))
    (broken / "example_plugins.py").write_text("import a_missing_module")
    refused = schedscope(broken, "schedule")
    assert refused.returncode == 2
    assert "KeepOffSpot (example_plugins:KeepOffSpot) can't be loaded: ModuleNotFoundError" in refused.stderr
    (tmp_path / "default.json").write_text(json.dumps(profile()))
    assert schedscope(broken, "schedule", config=tmp_path / "default.json").returncode == 0


def test_a_default_run_loads_no_client_and_scans_no_package():
    script = (
        "import sys, scoring; scoring.Scheduler.start(scoring.Inputs());"
        "print({'http.client', 'ssl', 'scoring.plugins.custom.installed', 'scoring.extenders'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
