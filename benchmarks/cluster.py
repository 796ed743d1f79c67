"""A whole team's installation on this machine, for tests and benchmarks.

PostgreSQL and Redis are started here, in a folder of their own, and only they are ever stopped.
"""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from oddsift.service.workspace import Workspace
from oddsift.store.accounts import Accounts
from oddsift.store.home import Home
from oddsift.store.owners import EVERYONE
from oddsift.store.shared import SharedHome

PASSWORD = "only for this run"
ROOT = Path(__file__).resolve().parents[1]


class MissingProgramError(RuntimeError):
    pass


def program(name: str) -> str:
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := shutil.which(name) or (debian and str(debian[-1])):
        return found
    raise MissingProgramError(f"{name} is not installed")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition: Callable[[], Any], seconds: float = 120) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(0.05)
    return result


class Process:
    """A program that can be killed and started again. Its log runs on across starts."""

    def __init__(self, command: list[str], log: Path, ready: str, **options: Any) -> None:
        self._command, self._log, self._ready, self._options = command, log, ready, options
        log.touch()
        self.start()

    def start(self) -> None:
        self._starts = self.log.count(self._ready)
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    def wait_until_ready(self) -> "Process":
        until(lambda: self.process.poll() is not None or self.log.count(self._ready) > self._starts)
        if self.process.poll() is not None:
            raise RuntimeError(f"{self._command[0]} did not start:\n{self.log}")
        return self

    @property
    def log(self) -> str:
        return self._log.read_text()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def oddsift(home: Path, environment: dict[str, str], ready: str, *arguments: str) -> Process:
    return Process(
        [sys.executable, "-m", "oddsift", *arguments],
        home.with_suffix(".log"),
        ready,
        cwd=ROOT,
        env=os.environ | environment | {"ODDSIFT_HOME": str(home)},
    )


def start_worker(home: Path, environment: dict[str, str]) -> Process:
    return oddsift(home, environment, "is ready.", "worker")


def start_web(home: Path, environment: dict[str, str]) -> tuple[Process, int]:
    port = free_port()
    arguments = ("serve", "--no-browser", "--login", f"--port={port}")
    return oddsift(home, environment, "oddsift is at", *arguments), port


class Services:
    """PostgreSQL, on a socket in a private folder, and Redis, which saves nothing."""

    def __init__(self) -> None:
        initdb, postgres, redis = map(program, ("initdb", "postgres", "redis-server"))
        self._folder = folder = Path(tempfile.mkdtemp(prefix="oddsift-"))
        owner: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
            owner["user"] = "postgres"
        data = ["-D", str(folder / "data")]
        layout = ["--no-sync", "--auth=trust", "--username=oddsift", "-E", "UTF8", "--locale=C"]
        subprocess.run([initdb, *data, *layout], check=True, stdout=subprocess.DEVNULL, **owner)
        listening = ["-k", str(folder), "-p", "5432", "-c", "listen_addresses="]
        ready = "database system is ready to accept"
        self.postgres = Process([postgres, *data, *listening], folder / "pg.log", ready, **owner)
        self._port = free_port()
        listening = ["--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self.redis = Process([redis, *listening], folder / "redis.log", "Ready to", cwd=folder)
        self._databases = 0
        self.postgres.wait_until_ready()
        self.redis.wait_until_ready()

    def _url(self, database: str) -> str:
        return f"postgresql://oddsift@/{database}?host={self._folder}&port=5432"

    def environment(self) -> dict[str, str]:
        """DATABASE_URL and REDIS_URL, for a new and empty database."""
        import psycopg

        self._databases += 1
        name = f"team{self._databases}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": self._url(name), "REDIS_URL": f"redis://127.0.0.1:{self._port}"}

    def __enter__(self) -> "Services":
        return self

    def __exit__(self, *_: object) -> None:
        self.redis.kill()
        self.postgres.process.send_signal(signal.SIGQUIT)
        self.postgres.process.wait()
        shutil.rmtree(self._folder)


class Installation(ExitStack):
    """Web processes and their workers. With no `workers`, one web process and no services.

    In a team no two processes share a folder. Everyone in `people` has `PASSWORD`.
    """

    def __init__(self, people: list[str], *, webs: int = 1, workers: int = 0) -> None:
        super().__init__()
        self.folder = folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.services = self.enter_context(Services()) if workers else None
        self.environment = {"DATABASE_URL": "", "REDIS_URL": ""}
        self.home = Home(folder / "web0")
        if self.services:
            self.environment = self.services.environment()
            self.home = SharedHome(folder / "script", *self.environment.values())
        self.workers = [start_worker(folder / f"w{at}", self.environment) for at in range(workers)]
        self.webs: dict[int, Process] = {}
        self._web_count = webs if workers else 1
        self.callback(lambda: [each.kill() for each in (*self.webs.values(), *self.workers)])
        self.workspace = Workspace(self.home)
        self.callback(self.workspace.worker.close)
        for name in people:
            Accounts(self.home.engine).add(name, PASSWORD)
        for worker in self.workers:
            worker.wait_until_ready()

    def open(self, content: bytes, name: str, owner: str) -> str:
        """Make a review that is shared with everyone. Call it before `serve`."""
        space = self.workspace.acting_for(lambda: owner)
        space.start_import(review_id := space.receive(io.BytesIO(content)), name)
        until(lambda: space.import_status(review_id)["ready"], 600)
        space.share(review_id, [EVERYONE])
        return review_id

    def open_stream(self, owner: str) -> str:
        """Start a shared stream that takes its rows by HTTP POST. Call it before `serve`."""
        space = self.workspace.acting_for(lambda: owner)
        space.share(review_id := space.start_stream("", {"stream": {"source": "http"}}), [EVERYONE])
        return review_id

    def serve(self) -> None:
        if not self.workers:
            self.workspace.worker.close()  # The web process starts its own.
        for at in range(self._web_count):
            web, port = start_web(self.folder / f"web{at}", self.environment)
            self.webs[port] = web
        for web in self.webs.values():
            web.wait_until_ready()

    @property
    def logs(self) -> str:
        return "".join(each.log for each in (*self.webs.values(), *self.workers))
