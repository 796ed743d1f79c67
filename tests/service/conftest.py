import copy
import io
import itertools
from contextlib import closing

import pytest

from benchmarks.cluster import MissingProgramError, Services, start_worker, until
from oddsift.service.workspace import Workspace
from oddsift.store.home import Home
from oddsift.store.shared import SharedHome


@pytest.fixture(scope="session")
def services(unavailable):
    try:
        running = Services()
    except MissingProgramError as error:
        unavailable(str(error))
    with running:
        yield running


def shared_home(folder, environment):
    return SharedHome(folder, environment["DATABASE_URL"], environment["REDIS_URL"])


class Alone:
    """No services: SQLite, and the worker as a child process."""

    def __init__(self, folder):
        self.workspace = Workspace(Home(folder))
        self.worker_homes = [self.workspace.home]

    def worker_pid(self, review_id):
        return self.workspace.worker.start().child.pid

    def kill_worker(self, review_id):
        child = self.workspace.worker.start().child
        child.kill()
        child.wait()

    def close(self):
        self.workspace.close()


class Team:
    """PostgreSQL, Redis and two Celery workers. No two processes share a folder."""

    def __init__(self, folder, services):
        self.services, self.environment = services, services.environment()
        self.worker_homes = [Home(folder / name) for name in ("first", "second")]
        self.workers = [start_worker(home.root, self.environment) for home in self.worker_homes]
        self.workspace = Workspace(shared_home(folder / "web", self.environment))
        self.placements = self.workspace.worker.placements
        for worker in self.workers:
            worker.wait_until_ready()

    def holder(self, review_id):
        number = self.placements.holder(review_id)
        return number, next(each for each in self.workers if f"Worker {number} " in each.log)

    def worker_pid(self, review_id):
        return self.holder(review_id)[1].process.pid

    def kill_worker(self, review_id):
        until(lambda: len(self.placements.workers()) == 2)
        number, worker = self.holder(review_id)
        worker.kill()
        until(lambda: number not in self.placements.workers())
        worker.start()

    def close(self):
        self.workspace.close()
        for worker in self.workers:
            worker.kill()


@pytest.fixture(scope="session")
def alone(tmp_path_factory):
    with closing(Alone(tmp_path_factory.mktemp("home"))) as running:
        yield running


@pytest.fixture(scope="session")
def team(services, tmp_path_factory):
    with closing(Team(tmp_path_factory.mktemp("team"), services)) as running:
        yield running


@pytest.fixture(params=["alone", "team"])
def installation(request):
    """Every test that has a workspace runs on both set-ups."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def workspace(installation):
    return installation.workspace


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_home(request, tmp_path):
    if request.param == "sqlite":
        home = Home(tmp_path / "empty")
    else:
        home = shared_home(tmp_path / "empty", request.getfixturevalue("services").environment())
    yield home
    home.engine.dispose()


class Opened:
    """A review in the worker, driven as the page drives it."""

    uids = itertools.count()

    def __init__(self, workspace, content, name):
        self.workspace, self.id = workspace, workspace.receive(io.BytesIO(content))
        workspace.start_import(self.id, name)
        while not workspace.import_status(self.id)["ready"]:
            pass

    def ask(self, method, **arguments):
        return self.workspace.ask(self.id, method, **arguments)

    def seen_by(self, user):
        other = copy.copy(self)
        other.workspace = self.workspace.acting_for(lambda: user)
        return other

    def settled(self):
        while (status := self.ask("status", wait=True))["job"]["state"] == "running":
            pass
        return status

    def configure(self, **changes):
        self.ask("configure", changes=changes)
        return self.settled()

    def send(self, *events):
        events = [{"id": f"e{next(self.uids)}"} | event for event in events]
        while "queue" not in (outlook := self.ask("answer", events=events, showing=None)):
            events = []
        return outlook

    def exported(self):
        self.settled()
        with self.workspace.download(self.id, "export") as file:
            return file.read()


@pytest.fixture
def open_file(workspace):
    def opened(content, name="table.csv", user=""):
        return Opened(workspace.acting_for(lambda: user), content, name)

    return opened


@pytest.fixture
def review(open_file, payments_csv):
    return open_file(payments_csv.read_bytes(), "payments.csv")
