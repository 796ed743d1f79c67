"""What only a team's set-up has: workers that take over from one another."""

import io
import signal
from contextlib import suppress

import pytest
import sqlalchemy as sa

from benchmarks.cluster import until
from oddsift.errors import UnavailableError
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
