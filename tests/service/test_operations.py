"""Running oddsift for others: backups, deletion, full disks, memory, logs and stopping."""

import io
import logging
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from benchmarks.cluster import until
from oddsift.cli import main
from oddsift.components import create_app
from oddsift.errors import InputError, UnavailableError
from oddsift.labels import Label
from oddsift.service import desk, logs
from oddsift.service.inflight import Draining
from oddsift.store import schema
from oddsift.store.accounts import Accounts
from oddsift.store.backup import back_up, restore
from oddsift.store.home import Home
from oddsift.store.log import Event, Log
from oddsift.store.reviews import Reviews

ANSWER = {"id": "first", "rows": [3], "label": "anomaly"}


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def backed_up(home, path):
    with path.open("wb") as out:
        back_up(home, out)
    return path


def test_a_backup_moves_between_set_ups(review, workspace, empty_home, tmp_path, payments_csv):
    review.send(ANSWER, {"rows": [4], "label": "normal"}, {"undo": True})
    backup = backed_up(workspace.home, tmp_path / "backup.zip")
    restore(empty_home, backup)
    assert contents(backed_up(empty_home, tmp_path / "again.zip")) == contents(backup)
    assert empty_home.file_of(review.id).read_bytes() == payments_csv.read_bytes()
    log = Log(empty_home.engine, review.id)
    log.append([Event("later", {5: Label.NORMAL}, [{}])], "")
    assert [list(action.answers) for action in log.after(0)] == [[3], [4], [], [5]]
    with pytest.raises(InputError, match="already are reviews"):
        restore(empty_home, backup)


@pytest.mark.parametrize("installation", ["alone"], indirect=True)
def test_a_damaged_backup_restores_nothing(review, workspace, empty_home, tmp_path):
    backup = backed_up(workspace.home, tmp_path / "backup.zip")
    with zipfile.ZipFile(backup) as archive:
        inside = archive.getinfo(f"files/{review.id}").header_offset + 500
    with backup.open("r+b") as file:
        file.seek(inside)
        file.write(bytes(50))
    with pytest.raises(InputError, match="damaged"):
        restore(empty_home, backup)
    assert Reviews(empty_home.engine).ids() == set()


def test_accounts_and_backups_from_the_command_line(tmp_path):
    def run(home, *arguments, **options):
        environment = {"ODDSIFT_HOME": str(tmp_path / home)}
        return CliRunner().invoke(main, arguments, env=environment, **options)

    assert run("old", "users", "add", "Analyst", input="a long password\n").exit_code == 0
    assert "already" in run("old", "users", "add", "analyst", input="a long password\n").stderr
    run("old", "backup", str(tmp_path / "all.zip"))
    run("new", "restore", str(tmp_path / "all.zip"))
    assert run("new", "users", "list").stdout == "analyst\n"
    assert Accounts(Home(tmp_path / "new").engine).verify("analyst", "a long password")
    assert "DATABASE_URL" in run("new", "worker").stderr


def test_deleting_leaves_no_trace_of_a_review(installation, open_file, workspace):
    mark = "a-value-found-nowhere-else"
    content = "n,kind\n" + "".join(f"{at},{mark}\n{at},b\n" for at in range(50))
    review = open_file(content.encode(), user="leaver")
    review.send({"rows": [0], "label": "anomaly"})
    review.exported()

    def traces():
        homes = [workspace.home, *installation.worker_homes]
        files = [path for home in homes for path in home.root.rglob("*") if path.is_file()]
        # Another process reads them: closing an SQLite file here would drop this one's locks.
        found = subprocess.run(["grep", "-lF", mark, *files], capture_output=True).stdout.split()
        found += [path for path in files if review.id in path.name]
        with workspace.home.engine.connect() as connection:
            for table in schema.metadata.sorted_tables:
                rows = str(connection.execute(table.select()).all())
                found += [table.name] * (mark in rows or review.id in rows)
        return found

    assert "answers" in traces()
    review.workspace.delete(review.id)
    assert traces() == []


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_on_a_full_disk_nothing_is_acknowledged_that_was_not_stored(installation, review):
    before = review.exported()
    worker = psutil.Process(installation.worker_pid(review.id))
    limits = worker.rlimit(psutil.RLIMIT_FSIZE)
    worker.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(UnavailableError, match=r"too large|No usable temporary"):
            review.exported()
        if not review.workspace.home.shared:
            with pytest.raises(UnavailableError, match="disk"):
                review.send(ANSWER)
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert review.exported() == before
    assert review.send(ANSWER)["labels"] == 1


def test_an_upload_that_does_not_fit_is_refused_and_leaves_nothing(empty_home):
    class Overflowing(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError(28, "No space left on device")
            return super().read(size)

    with pytest.raises(OSError, match="No space"):
        empty_home.receive(Overflowing(b"a\n1\n"), file_id := "0" * 16)
    assert not empty_home.file_of(file_id).exists()


def test_idle_reviews_are_closed_past_the_memory_limit(tmp_path, payments_csv, monkeypatch):
    def opened_after_eviction(megabytes):
        monkeypatch.setenv("ODDSIFT_MEMORY_MB", megabytes)
        worker = desk.Desk(home := Home(tmp_path))
        worker.start_import(review_id := home.receive(payments_csv.open("rb")), "a.csv", {})

        def version():
            status = worker.ask(review_id, "status", {"wait": True}, "")
            return status["job"]["state"] == "done" and status["version"]

        first = until(version)
        worker.evict()
        return until(version) != first

    monkeypatch.setattr(desk, "IN_USE", 0)
    assert not opened_after_eviction("1000000")
    assert opened_after_eviction("1")


def test_a_logged_error_says_where_but_quotes_no_value():
    cell = "confidential"
    try:
        float(cell)
    except ValueError:
        record = logging.makeLogRecord({"msg": "Failed", "exc_info": sys.exc_info()})
    text = logs.WithoutValues().format(record)
    assert "ValueError" in text
    assert Path(__file__).name in text
    assert cell not in text


def test_health_needs_a_login_unless_it_is_opened(workspace, monkeypatch):
    client = create_app(workspace, login=True).server.test_client()
    assert client.get("/health").status_code == 401
    monkeypatch.setenv("ODDSIFT_OPEN_HEALTH", "1")
    assert client.get("/health").json["status"] == "ok"
    assert client.get("/").status_code == 401


def test_a_stopping_server_finishes_what_it_has_begun():
    begun, may_end, signalled, statuses = *(threading.Event() for _ in range(3)), []

    def slow(_, start_response):
        begun.set()
        may_end.wait()
        start_response("200 OK", [])

    served = Draining(slow)
    (
        request := threading.Thread(target=served, args=({}, lambda *r: statuses.append(r[0])))
    ).start()
    begun.wait()
    before = signal.signal(signal.SIGTERM, lambda *_: signalled.set())
    try:
        served.stop(signal.SIGTERM, None)
        served({}, lambda *reply: statuses.append(reply[0]))
        assert not signalled.wait(0.3)
        may_end.set()
        until(signalled.is_set)
    finally:
        signal.signal(signal.SIGTERM, before)
    request.join()
    assert statuses == ["503 Service Unavailable", "200 OK"]


def test_only_one_of_the_two_addresses_is_refused(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql:///unused")
    monkeypatch.delenv("REDIS_URL", raising=False)
    with pytest.raises(InputError, match="both"):
        Home.from_environment()
