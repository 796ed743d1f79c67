"""What only a team's set-up has: workers that take over from one another."""

import io
import signal
from contextlib import suppress
from functools import partial

import pytest
import sqlalchemy as sa

from benchmarks.cluster import until
from benchmarks.fan_out import write_table
from oddsift.errors import UnavailableError
from oddsift.experiments import plan_grid, run_grid, run_job
from oddsift.experiments.comparison.columns import columns
from oddsift.experiments.comparison.running import compare
from oddsift.service.crew import Crew
from oddsift.service.spreading import LEAST_ROWS
from oddsift.store.placements import Membership, Placements
from oddsift.store.schema import open_database, writing
from oddsift.store.shared import CHUNK, SharedHome

pytestmark = pytest.mark.parametrize("installation", ["team"], indirect=True)
ANSWER = {"id": "once", "rows": [3], "label": "anomaly"}


def eventually(work):
    def attempt():
        with suppress(UnavailableError):
            return work()

    return until(attempt)


def test_an_answer_is_stored_once_across_a_restart_of_redis(installation, review):
    redis = installation.services.redis
    review.send(ANSWER)
    redis.kill()
    with pytest.raises(UnavailableError, match="Redis"):
        review.send(ANSWER)
    redis.start()
    assert eventually(lambda: review.send(ANSWER, {"id": "undo", "undo": True}))["labels"] == 0


def test_a_worker_that_is_asked_to_stop_hands_its_reviews_over(installation, review):
    until(lambda: len(installation.placements.workers()) == 2)
    review.send(ANSWER)
    before = review.exported()
    number, worker = installation.holder(review.id)
    worker.process.send_signal(signal.SIGTERM)
    assert worker.process.wait() == 0
    worker.start()
    assert review.exported() == before
    assert installation.placements.holder(review.id) != number


def test_each_review_has_one_worker_and_one_taken_for_dead_cannot_write(installation, tmp_path):
    home = SharedHome(tmp_path, *installation.services.environment().values())
    placements, engines = Placements(home.engine), [open_database(home.database) for _ in "ab"]
    with pytest.raises(UnavailableError, match="No worker"):
        placements.holder("a")
    members = {each.number: (each, engine) for engine in engines for each in [Membership(engine)]}
    for member, _ in members.values():
        member.join()
    holders = [placements.holder(review_id) for review_id in "abab"]
    assert holders[:2] == holders[2:] == sorted(members)

    lost, engine = members[holders[0]]
    with home.engine.connect() as connection:
        cut_off = "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE objid = :number"
        connection.execute(sa.text(cut_off), {"number": lost.number})
    assert placements.holder("a") == holders[1]
    with pytest.raises(UnavailableError, match="lost its connection"), writing(engine):
        pass
    with pytest.raises(UnavailableError):
        lost.renew()
    for member, _ in members.values():
        member.leave()


@pytest.mark.parametrize("size", [0, CHUNK, 2 * CHUNK + 1])
def test_a_file_reaches_another_machine_and_leaves_it_when_deleted(installation, tmp_path, size):
    here, there = (SharedHome(tmp_path / at, *installation.environment.values()) for at in "ab")
    content = (bytes(range(251)) * (size // 251 + 1))[:size]
    file_id = here.receive(io.BytesIO(content))
    there.file_of(file_id).write_bytes(b"damaged")
    copy = there.file_of(file_id)
    assert copy.read_bytes() == content
    here.remove_files(file_id)
    there.sweep(set())
    assert not copy.exists()


def test_grids_and_comparisons_give_the_same_results_when_spread(installation, open_file, tmp_path):
    until(lambda: len(installation.placements.workers()) == 2)
    write_table(file := tmp_path / "table.csv", LEAST_ROWS)
    fixed = {"detector": "kmeans", "iterations": 2, "metrics": ["cm"]}
    jobs, space = plan_grid(file, {"seed": range(3)}, **fixed), installation.workspace
    results = run_grid(jobs, tmp_path, spread=partial(Crew(space.worker).grid, space.home))
    assert [each["al_history"] for each in results] == [run_job(job)["al_history"] for job in jobs]

    review, names = open_file(file.read_bytes()), ["kmeans", "envelope"]
    review.ask("start_comparison", changes={"detectors": names, "seeds": 2})
    until(lambda: review.ask("comparison_board")["job"]["state"] != "running")
    board, here = review.ask("comparison_board"), compare(file, names, seeds=2)
    at = [column["key"] for column in board["columns"]].index("average_precision")
    expected = [columns(here)[at].cell(row) for row in here.board]
    assert [row["cells"][at] for row in board["rows"]] == expected
    for worker in installation.workers:
        assert "comparison_run" in worker.log
