"""Kill web processes, workers and Redis at random while people label, and count what was lost.

    python -m benchmarks.faults [--team] [--kills 100] [--seed 0]

Each analyst sends answers and undos as the page does: in order, again and again until they are
acknowledged. The result is checked against what the analysts themselves remember, both in the
log and in the export. It exits non-zero if anything was lost, doubled or changed.
"""

import io
import random
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import psutil
import sqlalchemy as sa

from oddsift.store.schema import actions, answers

from .cluster import Installation, Process, until
from .common import parser, print_table
from .visitor import NoReplyError, Visitor

ROWS = 3000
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
        label = self._rng.choice(["anomaly", "normal", "normal", "unsure"])
        return event | {"rows": [self._rng.choice(self._rows)], "label": label}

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
        return {event["rows"][0]: event["label"] for event in standing}


def keep_replaying(visitor: Visitor, review_id: str, stop: threading.Event) -> None:
    while not stop.wait(0.5):
        with suppress(NoReplyError):
            if not (visitor.frame(review_id)["replay"] or {}).get("playing"):
                visitor.click(review_id, "play")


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


def audit(site: Installation, analysts: list[Analyst]) -> Counter[str]:
    faults: Counter[str] = Counter(lost=0, doubled=0, misstored=0, misexported=0)
    query = sa.select(actions.c.uid, answers.c.row_id, answers.c.label).outerjoin(answers)
    for analyst in analysts:
        theirs = query.where(actions.c.author == analyst.visitor.name).order_by(actions.c.seq)
        with site.home.engine.connect() as connection:
            stored = [tuple(row) for row in connection.execute(theirs)]
        sent = [
            (event["id"], event.get("rows", [None])[0], event.get("label"))
            for event in analyst.acknowledged
        ]
        faults["lost"] += (Counter(sent) - Counter(stored)).total()
        faults["doubled"] += (Counter(stored) - Counter(sent)).total()
        faults["misstored"] += stored != sent
    for review_id in {analyst.review_id for analyst in analysts}:
        path = f"/api/reviews/{review_id}/export.csv"
        table = pd.read_csv(io.BytesIO(insist(lambda path=path: analysts[0].visitor.fetch(path))))
        given = [each.labels().items() for each in analysts if each.review_id == review_id]
        faults["misexported"] += len(
            set(table.oddsift_label.dropna().items()) ^ set().union(*given)
        )
    return faults


def run(team: bool, kills: int, seed: int) -> tuple[dict[str, int], Counter[str]]:
    """What was done, and the faults found."""
    rng, stop = random.Random(seed), threading.Event()
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(ROWS, 4)), columns=[*"abcd"])
    content = table.to_csv(index=False).encode()
    with Installation(PEOPLE, webs=2, workers=2 * team) as site, ThreadPoolExecutor(8) as pool:
        still, replayed = (site.open(content, "table.csv", PEOPLE[0]) for _ in range(2))
        site.serve()
        ports = list(site.webs)
        places = [still, still, replayed, replayed]
        analysts = [Analyst(at, place, ports, seed) for at, place in enumerate(places)]
        tasks = [pool.submit(analyst.work, stop) for analyst in analysts]
        tasks.append(pool.submit(keep_replaying, Visitor(PEOPLE[0], ports), replayed, stop))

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
        return done | {"acknowledged": acknowledged()}, audit(site, analysts)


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
