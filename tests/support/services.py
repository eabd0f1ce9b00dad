"""A throw-away Postgres and Redis, each a context manager."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support.processes import Process, free_port
from tests.support.programs import program


class Service:
    """A server with a folder and a port of its own. `stop` and `start` keep both."""

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="schedscope-test-")))
            self.port = free_port()
            self.process = self._launch()
            cleanup.callback(self.stop)
            self.process.wait_until(self._answers)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def stop(self):
        self.process.stop()

    def start(self):
        self.process.start()
        self.process.wait_until(self._answers)


class Postgres(Service):
    def __init__(self, launcher=()):
        self._launcher = launcher
        self._numbers = itertools.count(1)

    def url(self, database="postgres"):
        return f"postgres://schedscope@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"scratch_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _launch(self):
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        initdb = [program("initdb"), "--username=schedscope", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run([*initdb, "--no-sync", "data"], check=True, capture_output=True, **options)
        postgres = [*self._launcher, program("postgres")]
        command = [*postgres, "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-F"]
        return Process(command, self.folder / "postgres.log", stop_signal=signal.SIGINT, **options)

    def _answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False


class Redis(Service):
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def _launch(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        return Process(command, self.folder / "redis.log", cwd=self.folder)

    def _answers(self):
        with contextlib.suppress(redis.ConnectionError), redis.Redis.from_url(self.url()) as client:
            return client.ping()
        return False
