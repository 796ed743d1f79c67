"""A whole server, killed while rows keep coming and with no page open."""

import io
import json
from contextlib import suppress
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest

from benchmarks.cluster import until
from benchmarks.driving import Server
from oddsift.service.live.creating import create_stream
from oddsift.service.stores import Stores
from oddsift.store.home import Home, new_id
from oddsift.store.reviews import Reviews
from oddsift.streams.access import Broker
from oddsift.streams.mqtt import Subscription


def test_streams_resume_by_themselves_and_lose_nothing(tmp_path, broker, receiver, monkeypatch):
    (logs := tmp_path / "logs").mkdir()
    allowed = {"FOLDERS": str(logs), "BROKERS": broker.address, "WEBHOOKS": receiver.address}
    home, hook = Home(tmp_path / "home"), f"http://{receiver.address}/"
    reviews, ids = Reviews(home.engine), {}
    plans = {
        "file": {"path": "rows.jsonl", "webhook": hook},
        "mqtt": {"broker": broker.address, "topic": "plant"},
        "http": {},
    }
    with monkeypatch.context() as patch:
        for name, value in allowed.items():
            patch.setenv(f"ODDSIFT_ALLOW_{name}", value)
        for source, plan in plans.items():
            ids[source], stores = new_id(), Stores(home, home.engine, reviews, None)
            create_stream(stores, ids[source], "", {"stream": plan | {"source": source}})
    # The server says "live" a moment before it subscribes. With its session, the broker waits.
    first = Subscription(Broker.parse(broker.address)[0], "plant", f"oddsift{ids['mqtt']}")
    until(lambda: not first.trouble)
    first.close()
    values = np.random.default_rng(0).normal(size=900).round(4)
    values[[250, 750]] = 50, -900
    rows = [{"value": value} for value in values.tolist()]

    posted = json.dumps([*rows, 5]).encode()

    def get(source, path, body=None, key=""):
        url = f"{server.url}/api/reviews/{ids[source]}/{path}"
        with urlopen(Request(url, body, {"Idempotency-Key": key})) as reply:
            return reply.read()

    def send(part):
        broker.publish("plant", part)
        with (logs / "rows.jsonl").open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in part)

    def have(count):
        return all(reviews.get(ids[source]).row_count >= count for source in ("file", "mqtt"))

    def subscribed():
        with suppress(HTTPError):
            pulse = json.loads(get("mqtt", "pulse"))
            return pulse["state"] == "live" and not pulse["troubles"]

    options = [f"--allow-{name[:-1].lower()}={value}" for name, value in allowed.items()]
    with Server(home.root, *options) as server:
        until(subscribed)
        send(rows[:300])
        receipt = json.loads(get("http", "rows", posted, "one"))
        assert (receipt["accepted"], receipt["malformed"]) == (900, 1)
        with pytest.raises(HTTPError, match="400"):
            get("http", "rows", b"{oops")
        until(lambda: have(300))
        send(rows[300:600])
        server.kill()
        send(rows[600:])
        server.start()
        until(lambda: have(900))
        until(lambda: {250, 750} <= {event["peak"] for event in receiver.events})
        # The sender may never have had the first answer.
        assert json.loads(get("http", "rows", posted, "one")) == receipt
        found = {source: pd.read_csv(io.BytesIO(get(source, "export.csv"))).value for source in ids}
        assert found["file"].tolist() == found["http"].tolist() == values.tolist()
        # A message that was stored but not yet acknowledged comes again.
        until(lambda: set(pd.read_csv(io.BytesIO(get("mqtt", "export.csv"))).value) == set(values))
        assert json.loads(get("http", "pulse"))["malformed"] == 2
        get("http", "rows", b"value\n1", "one")
        get("http", "rows", posted, "two")
        assert reviews.get(ids["http"]).row_count == 1801
        assert "Traceback" not in server.log
