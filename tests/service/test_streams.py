import base64
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from benchmarks.cluster import until
from oddsift.errors import InputError, UnavailableError


class Stream:
    def __init__(self, workspace, upload=None, **changes):
        self.workspace, self.answers = workspace, 0
        self.id = workspace.start_stream("rows.csv", changes, upload)

    def ask(self, method, **arguments):
        def attempt():
            with suppress(UnavailableError):
                return [self.workspace.ask(self.id, method, **arguments)]

        return until(attempt)[0]

    def post(self, X):
        text = pd.DataFrame(X).add_prefix("x").to_csv(index=False)
        return self.ask("post", body=base64.b64encode(text.encode()).decode())

    def answer(self, **event):
        self.answers += 1
        events = [{"id": f"e{self.answers}"} | event] if event else []
        return self.ask("answer", events=events, showing=None)

    @property
    def pulse(self):
        return self.ask("pulse", span=1000)

    def exported(self):
        with self.workspace.download(self.id, "export") as file:
            return pd.read_csv(file)


@pytest.fixture
def start(workspace):
    started = []
    yield (
        lambda *upload, **changes: (
            started.append(Stream(workspace, *upload, **changes)) or started[-1]
        )
    )
    for stream in started:
        workspace.delete(stream.id)


def noise(rows, seed=0, width=3):
    return np.random.default_rng(seed).normal(size=(rows, width)).round(3)


def test_rows_events_and_labels_outlive_a_kill(start, installation):
    stream, X = start(stream={"source": "http", "span": 3}, window=300), noise(2600)
    X[1000:1600] = 30 + X[1000:1600] / 100
    assert stream.post(X[:40])["accepted"] == 40
    assert stream.pulse["warm_up"] == 100
    stream.post(X[40:2200])
    card = stream.answer()["queue"][0]
    assert card["event"]["first"] <= 1000 and card["event"]["alerts"] >= 600
    after = stream.answer(rows=[1234], label="anomaly")
    assert card["row"] not in [each["row"] for each in after["queue"]]
    events = stream.ask("inbox", order="newest")

    installation.kill_worker(stream.id)
    assert stream.ask("inbox", order="newest")["events"] == events["events"]
    stream.post(X[2200:])
    stream.ask("write_remark", rows=[1200], parts={"note": "valve"})
    found = stream.exported()
    assert found.oddsift_note.dropna().to_dict() == {1200: "valve"}
    np.testing.assert_allclose(found[["x0", "x1", "x2"]], X)
    assert found.oddsift_score.isna().sum() == 100
    assert (found.oddsift_label[1000:1600] == "anomaly").all()
    assert stream.answer()["labels"] == after["labels"]
    assert stream.ask("around", row=card["row"])["count"] > 600
    assert stream.answer(undo=True)["queue"][0]["event"] == card["event"]
    assert stream.exported().oddsift_label.isna().all()


def test_old_rows_go_but_their_answers_teach_any_later_detector(start):
    stream, X = start(stream={"source": "http", "keep_mb": 1}, window=500), noise(1000, width=8)
    X[[300, 500, 700], 0], X[[350, 550, 750], 1] = 7, 7
    stream.post(X)
    for row in (300, 500, 700):
        stream.answer(rows=[row], label="normal")
        stream.answer(rows=[row + 50], label="anomaly")
    for seed in range(1, 21):
        stream.post(noise(1000, seed, 8))
    with pytest.raises(InputError, match="retention limit"):
        stream.ask("card", row=10)
    stream.ask("configure", changes={"detector": "iforest"})
    until(lambda: stream.ask("status", wait=True)["job"]["state"] == "done")
    stream.post(7 * np.eye(2, 8))
    found = stream.exported()
    assert 3000 < len(found) < 10_000 and found.oddsift_row.iloc[-1] == 21_002
    # To the detector alone the two are equally odd.
    assert found.oddsift_rank.iloc[-1] <= 5 and found.oddsift_rank.iloc[-2] > 250


def test_a_replay_pauses_and_ends_with_every_row_once(start, workspace, payments_csv, payments):
    upload = workspace.receive(io.BytesIO(payments_csv.read_bytes()))
    stream = start(upload, stream={"source": "replay"}, speed=30)
    until(lambda: stream.pulse["rows"])
    stream.ask("replay", action="pause")
    assert stream.pulse["state"] == "paused" and stream.id not in workspace.running_streams()
    stream.ask("configure", changes={"speed": 10_000})
    stream.ask("replay", action="play")
    until(lambda: stream.pulse["state"] == "ended")
    assert stream.exported().amount.tolist() == payments.amount.tolist()


def test_a_wrong_column_name_is_reported_and_can_be_mended(start, workspace):
    stream = start(stream={"source": "generator", "ignore": "x99"}, speed=1000)
    assert "no column “x99”" in until(lambda: stream.pulse["troubles"])[0]
    stream.ask("configure", changes={"stream": {"ignore": "x1"}})
    until(lambda: stream.pulse["rows"] > 300 and not stream.pulse["troubles"])


@pytest.mark.parametrize(
    "plan",
    [
        {"source": "file", "path": "rows.csv"},
        {"source": "mqtt", "broker": "broker.example:1883", "topic": "a"},
        {"source": "http", "webhook": "https://hooks.example/"},
    ],
)
def test_nothing_outside_is_allowed_by_default(alone, plan):
    with pytest.raises(InputError, match="not allowed"):
        alone.workspace.start_stream("", {"stream": plan})


def test_a_stream_keeps_its_source_and_a_table_gets_none(start, review):
    stream = start(stream={"source": "http"})
    with pytest.raises(InputError, match="no setting 'source'"):
        stream.ask("configure", changes={"stream": {"source": "file"}})
    with pytest.raises(InputError, match="not allowed"):
        stream.ask("configure", changes={"stream": {"webhook": "https://hooks.example/"}})
    with pytest.raises(InputError, match="not a stream"):
        review.ask("configure", changes={"stream": {}})
