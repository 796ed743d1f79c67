import io
import itertools

import pytest

from oddsift.service.workspace import Workspace
from oddsift.store.home import Home


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    space = Workspace(Home(tmp_path_factory.mktemp("home")))
    yield space
    space.worker.close()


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

    def settled(self):
        while (status := self.ask("status", wait=True))["job"]["state"] == "running":
            pass
        return status

    def configure(self, **changes):
        self.ask("configure", changes=changes)
        return self.settled()

    def send(self, *events):
        events = [{"id": f"e{next(self.uids)}"} | event for event in events]
        return self.ask("answer", events=events, showing=None)

    def exported(self):
        self.settled()
        with self.workspace.download(self.id, "export") as file:
            return file.read()


@pytest.fixture
def open_file(workspace):
    return lambda content, name="table.csv": Opened(workspace, content, name)


@pytest.fixture
def review(open_file, payments_csv):
    return open_file(payments_csv.read_bytes(), "payments.csv")
