"""Kill web processes, workers and Redis at random while people label a table and a stream.

    python -m benchmarks.faults [--team] [--kills 100] [--seed 0]

Each analyst sends answers and undos as the page does: in order, again and again until they are
acknowledged. The result is checked against what the analysts themselves remember, both in the
log and in the export. It exits non-zero if anything was lost, doubled or changed.
"""

import io
import random
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import psutil
import sqlalchemy as sa

from oddsift.store.schema import actions, answers

from .cluster import Installation, Process, until
from .common import parser, print_table
from .visitor import NoReplyError, Visitor

ROWS = 1200
PEOPLE = ["analyst0", "analyst1", "analyst2", "analyst3"]


def insist(work: Callable[[], Any]) -> Any:
    def attempt() -> Any:
        with suppress(NoReplyError):
            return [work()]

    return until(attempt, 300)[0]


class Analyst:
    """Answers only rows of their own, so the right outcome is the same in any interleaving."""

    def __init__(self, place: int, review_id: str, ports: list[int], seed: int) -> None:
        self.review_id, self.visitor = review_id, Visitor(PEOPLE[place], ports)
        self._rows, self._rng = range(place, ROWS, len(PEOPLE)), random.Random(f"{seed} {place}")
        self.acknowledged: list[dict[str, Any]] = []

    def _event(self, number: int) -> dict[str, Any]:
        event: dict[str, Any] = {"id": f"{self.visitor.name}-{number}"}
        if self._rng.random() < 0.2:
            return event | {"undo": True}
        # Two rows: a stream would widen an answer for one alert to the rest of its event.
        label = self._rng.choice(["anomaly", "normal", "normal", "unsure"])
        return event | {"rows": self._rng.sample(self._rows, 2), "label": label}

    def work(self, stop: threading.Event) -> None:
        while not stop.wait(self._rng.uniform(0, 0.5)):
            first = len(self.acknowledged)
            events = [self._event(first + at) for at in range(self._rng.randint(1, 3))]
            insist(lambda events=events: self.visitor.answer(self.review_id, events))
            self.acknowledged += events

    def labels(self) -> dict[int, str]:
        standing: list[dict[str, Any]] = []
        for event in self.acknowledged:
            standing = standing[:-1] if "undo" in event else [*standing, event]
        return {row: event["label"] for event in standing for row in event["rows"]}


class Sender:
    """Posts numbered rows to a stream. It never repeats any, so none may be stored twice."""

    def __init__(self, review_id: str, ports: list[int], seed: int) -> None:
        self.review_id, self._visitor = review_id, Visitor(PEOPLE[0], ports)
        self._rng, self._sent = np.random.default_rng(seed), 0
        self.acknowledged: list[int] = []

    def send(self, count: int) -> None:
        ids, self._sent = range(self._sent, self._sent + count), self._sent + count
        rows = [{"id": at, "a": self._rng.normal(), "b": self._rng.normal()} for at in ids]
        self._visitor.fetch(f"/api/reviews/{self.review_id}/rows", rows)
        self.acknowledged += ids

    def work(self, stop: threading.Event) -> None:
        while not stop.wait(0.3):
            with suppress(NoReplyError):
                self.send(20)


def kill_one(site: Installation, rng: random.Random) -> str:
    """Kill without warning, and start again what a supervisor would."""
    victims: dict[str, list[Process]] = {"web": list(site.webs.values()), "worker": site.workers}
    if site.services:
        victims["redis"] = [site.services.redis]
    kind = rng.choice(list(victims))
    if not victims[kind]:  # The local worker, which its web process starts again.
        for child in psutil.Process(victims["web"][0].process.pid).children():
            child.kill()
        return kind
    victim = rng.choice(victims[kind])
    victim.kill()
    if kind == "worker" and rng.random() < 0.5:  # Its disk was ephemeral.
        shutil.rmtree(site.folder / f"w{site.workers.index(victim)}", ignore_errors=True)
    victim.start()
    return kind


def audit(site: Installation, analysts: list[Analyst], sender: Sender) -> Counter[str]:
    faults: Counter[str] = Counter()
    query = sa.select(actions.c.uid, answers.c.row_id, answers.c.label).outerjoin(answers)
    for analyst in analysts:
        theirs = query.where(actions.c.author == analyst.visitor.name)
        with site.home.engine.connect() as connection:
            found = connection.execute(theirs.order_by(actions.c.seq, answers.c.place))
            stored = [tuple(row) for row in found]
        sent = [
            (event["id"], row, event.get("label"))
            for event in analyst.acknowledged
            for row in event.get("rows", [None])
        ]
        faults["labels lost"] += (Counter(sent) - Counter(stored)).total()
        faults["labels doubled"] += (Counter(stored) - Counter(sent)).total()
        faults["logs out of order"] += stored != sent
    for review_id in {analyst.review_id for analyst in analysts}:
        fetch = partial(analysts[0].visitor.fetch, f"/api/reviews/{review_id}/export.csv")
        table = pd.read_csv(io.BytesIO(insist(fetch)))
        given = [each.labels().items() for each in analysts if each.review_id == review_id]
        expected, exported = set().union(*given), set(table.oddsift_label.dropna().items())
        if review_id == sender.review_id:
            faults["stream rows lost"] += len(set(sender.acknowledged) - set(table.id))
            faults["stream rows doubled"] += int(table.id.duplicated().sum())
            # An answer on an event is also exported for its other alerts.
            answered = {row for row, _ in expected}
            exported = {each for each in exported if each[0] in answered}
        faults["labels exported wrongly"] += len(exported ^ expected)
    return faults


def run(team: bool, kills: int, seed: int) -> tuple[dict[str, int], Counter[str]]:
    """What was done, and the faults found."""
    rng, stop = random.Random(seed), threading.Event()
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(ROWS, 4)), columns=[*"abcd"])
    content = table.to_csv(index=False).encode()
    with Installation(PEOPLE, webs=2, workers=2 * team) as site, ThreadPoolExecutor(8) as pool:
        still, live = site.open(content, "table.csv", PEOPLE[0]), site.open_stream(PEOPLE[0])
        site.serve()
        ports = list(site.webs)
        sender = Sender(live, ports, seed)
        insist(lambda: sender.send(ROWS))
        places = [still, still, live, live]
        analysts = [Analyst(at, place, ports, seed) for at, place in enumerate(places)]
        tasks = [pool.submit(analyst.work, stop) for analyst in (*analysts, sender)]

        def acknowledged() -> int:
            for task in tasks:
                if task.done():
                    task.result()
            return sum(len(analyst.acknowledged) for analyst in analysts)

        killed: Counter[str] = Counter()
        try:
            for _ in range(kills):
                # Each kill must meet work in progress, not a process that is still starting.
                until(lambda least=acknowledged() + 8: acknowledged() >= least, 300)  # noqa: B008
                time.sleep(rng.uniform(0, 1))
                killed[kill_one(site, rng)] += 1
        finally:
            stop.set()
        for task in tasks:
            task.result()
        done = {f"{kind} kills": killed[kind] for kind in ("web", "worker", "redis")}
        done |= {"answers and undos": acknowledged(), "stream rows": len(sender.acknowledged)}
        faults = audit(site, analysts, sender)
        if site.logs.count("Traceback"):
            print(site.logs, file=sys.stderr)
        return done, faults


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--team", action="store_true", help="PostgreSQL, Redis and two workers")
    options.add_argument("--kills", type=int, default=100)
    options.add_argument("--seed", type=int, default=0)
    done, faults = run(**vars(options.parse_args()))
    print_table([*done, *faults], [[*done.values(), *faults.values()]])
    raise SystemExit(faults.total() > 0)


if __name__ == "__main__":
    main()
