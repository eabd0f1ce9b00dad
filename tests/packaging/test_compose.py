"""docker-compose.yml, as far as it can be tried without a container engine."""

import contextlib
import json
import os
import subprocess
import urllib.request

from tests.support.objects import node, pod, write_list
from tests.support.processes import Process, free_port
from tests.support.programs import ROOT, program
from tests.support.server import clean_environment

AWKWARD_PASSWORD = "p@ss/w:rd#1"


def resolve(**variables):
    command = [program("docker-compose"), f"--env-file={os.devnull}", "config", "--format=json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def services(**variables):
    resolved = resolve(POSTGRES_PASSWORD=AWKWARD_PASSWORD, **variables)
    assert resolved.returncode == 0, resolved.stderr
    return json.loads(resolved.stdout)["services"]


def test_there_is_no_default_password():
    refusal = resolve()
    assert refusal.returncode != 0
    assert "POSTGRES_PASSWORD" in refusal.stderr

    web = services()["web"]["environment"]
    assert (web["SCHEDSCOPE_ADMIN_PASSWORD"], web["SCHEDSCOPE_TOKEN"]) == ("", "")


def test_only_the_dashboard_is_published_and_only_on_loopback():
    published = {name: [port["host_ip"] for port in one.get("ports", [])] for name, one in services().items()}
    assert published == {"web": ["127.0.0.1"], "worker": [], "postgres": [], "redis": []}


def test_its_commands_schedule_a_pod_when_run_natively(postgres_url, redis_url, tmp_path):
    token, port = "a-token-for-this-test-and-no-other", str(free_port())
    defined = services(SCHEDSCOPE_TOKEN=token)
    snapshot = write_list(tmp_path / "cluster.json", [node("only"), pod("web")])
    on_this_machine = {"schedscope": program("schedscope"), "0.0.0.0": "127.0.0.1", "8000": port}

    def start(name, *further_arguments):
        command = [on_this_machine.get(word, word) for word in defined[name]["command"]]
        addresses = {"DATABASE_URL": postgres_url, "REDIS_URL": redis_url}
        assert addresses.keys() <= defined[name]["environment"].keys()
        settings = clean_environment(SCHEDSCOPE_HOME=tmp_path / name, **defined[name]["environment"] | addresses)
        process = Process([*command, *further_arguments], tmp_path / f"{name}.log", env=settings)
        cleanup.callback(process.stop)
        return process

    def cycles():
        request = urllib.request.Request(f"http://127.0.0.1:{port}/api/cycles")
        request.add_header("Authorization", f"Bearer {token}")
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)["items"]

    with contextlib.ExitStack() as cleanup:
        start("worker")
        (cycle,) = start("web", snapshot).wait_until(cycles)
        assert (cycle["pod"], cycle["node"]) == ("default/web", "only")
        _, _, *health_check = defined["web"]["healthcheck"]["test"]
        subprocess.run([program("python"), *(word.replace(":8000", f":{port}") for word in health_check)], check=True)
