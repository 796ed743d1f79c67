"""A stream's session in this process, so that its detector and its storage can be held up."""

import threading
import time

import pandas as pd
import pytest

from benchmarks.cluster import until
from oddsift.review.verdicts import Gauge
from oddsift.service.desk import Desk
from oddsift.service.live import feed
from oddsift.store.home import Home, new_id
from oddsift.store.streams import StreamStore
from oddsift.streams.played import playing


@pytest.fixture
def ask(tmp_path):
    desk, review_id = Desk(Home(tmp_path)), new_id()
    desk.start_stream(review_id, "", {"stream": {"source": "generator"}, "speed": 2000})

    def asking(method, **arguments):
        return desk.ask(review_id, method, arguments, "")

    until(lambda: asking("status", wait=True)["ready"])
    until(lambda: not asking("pulse", span=1)["warm_up"])
    yield asking
    desk.delete(review_id)


def test_behind_a_slow_detector_the_map_advances_shows_its_lag_and_can_be_paused(ask, monkeypatch):
    judge, released = Gauge.judge, threading.Event()
    monkeypatch.setattr(Gauge, "judge", lambda *given: released.wait() and judge(*given))
    stuck = until(lambda: (pulse := ask("pulse", span=1))["lag"] > 1 and pulse)
    monkeypatch.setattr(Gauge, "judge", lambda *given: time.sleep(0.1) or judge(*given))
    released.set()
    frames = set()
    until(lambda: frames.add(ask("frame", version=0)) or len(frames) > 2)
    ask("replay", action="pause")
    paused = ask("pulse", span=1)
    assert paused["state"] == "paused" and paused["rows"] > stuck["rows"]


def test_a_full_disk_is_shown_and_costs_no_row(ask, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(feed, "_RETRY_AFTER", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(StreamStore, "append", refuse)
        assert "No space left" in until(lambda: ask("pulse", span=1)["troubles"])[0]
    until(lambda: (pulse := ask("pulse", span=1))["rows"] > 1500 and not pulse["troubles"])
    ask("export", path=tmp_path / "rows.csv")
    found = pd.read_csv(tmp_path / "rows.csv")
    expected = playing(None, None).read().parts[0].numbers[: len(found), 0]
    assert found.x1[:1000].tolist() == expected[:1000].tolist()
    assert found.oddsift_row.tolist() == list(range(1, len(found) + 1))
