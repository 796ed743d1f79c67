"""Many analysts at once: the time from sending an answer to holding the next cards.

    python -m benchmarks.load [--team] [--analysts 20] [--reviews 4] [--rows 100000] [--heavy]

Each answers once a second, then fetches the map and any cards worked out ahead, as the page does.
An answer is timed from when it was due, so a server that falls behind cannot hide it. The
analysts run on the same machine. With --heavy, one more person keeps refitting slow detectors.
"""

import io
import itertools
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from .cluster import Installation, until
from .common import parser, print_table
from .visitor import NoReplyError, Visitor


def table(rows: int, seed: int) -> tuple[bytes, np.ndarray]:
    """A Parquet file of ten columns, and which of its rows are anomalies."""
    rng = np.random.default_rng(seed)
    X, odd = rng.normal(size=(rows, 10)), rng.random(rows) < 0.002
    X[odd, :2] += 4
    pd.DataFrame(X, columns=[f"x{at}" for at in range(10)]).to_parquet(out := io.BytesIO())
    return out.getvalue(), odd


def first_row(visitor: Visitor, review_id: str) -> int:
    def queue() -> object:
        with suppress(NoReplyError):
            return visitor.answer(review_id, []).get("queue")

    return until(queue, 600)[0]["row"]


def label(visitor: Visitor, review_id: str, odd: np.ndarray, due: np.ndarray) -> list[float]:
    row, frame, waits = first_row(visitor, review_id), visitor.frame(review_id), []
    for number, moment in enumerate(due):
        time.sleep(max(moment - time.perf_counter(), 0))
        verdict = "anomaly" if odd[row] else "normal"
        event = {"id": f"{visitor.name}-{number}", "rows": [row], "label": verdict}
        outlook = visitor.answer(review_id, [event])
        waits.append(time.perf_counter() - moment)
        row = outlook["queue"][0]["row"]
        if outlook["branches"]:
            visitor.fetch(f"/api/reviews/{review_id}/branches/{row}")
        frame = visitor.frame(review_id, frame)
    return waits


def keep_refitting(visitor: Visitor, review_id: str, stop: threading.Event) -> None:
    for detector in itertools.cycle(["lof", "knn", "loop", "ocsvm"]):
        visitor.choose(review_id, "detector", detector)
        if stop.wait(5):
            return


def measure(
    visitors: list[Visitor],
    reviews: dict[str, np.ndarray],
    seconds: int,
    heavy: Callable[[threading.Event], None] | None,
) -> np.ndarray:
    """The wait for each answer, in milliseconds."""
    stop, rng = threading.Event(), random.Random(0)
    ticks = time.perf_counter() + 3 + np.arange(seconds)
    with ThreadPoolExecutor(len(visitors) + 1) as pool:
        meanwhile = pool.submit(heavy or threading.Event.wait, stop)
        tasks = [
            pool.submit(label, visitor, *review, ticks + rng.random())
            for visitor, review in zip(visitors, itertools.cycle(reviews.items()))
        ]
        wait(tasks)
        stop.set()
    meanwhile.result()
    return 1000 * np.concatenate([task.result() for task in tasks])


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--team", action="store_true", help="PostgreSQL, Redis and two workers")
    options.add_argument("--heavy", action="store_true")
    for name, default in {"analysts": 20, "reviews": 4, "rows": 100_000, "seconds": 30}.items():
        options.add_argument(f"--{name}", type=int, default=default)
    given = options.parse_args()
    people = [f"analyst{at}" for at in range(given.analysts)]
    tables = [table(given.rows, seed) for seed in range(given.reviews + given.heavy)]
    with Installation(people, webs=2, workers=2 * given.team) as site:
        reviews = {site.open(content, "table.parquet", people[0]): odd for content, odd in tables}
        site.serve()
        visitors = [Visitor(name, list(site.webs)) for name in people]
        for review_id in reviews:
            first_row(visitors[0], review_id)
        heavy = None
        if given.heavy:
            heavy = partial(
                keep_refitting, Visitor(people[0], list(site.webs)), reviews.popitem()[0]
            )
        waits = measure(visitors, reviews, given.seconds, heavy)
    print_table(
        ["Analysts", "Reviews", "Rows", "Answers", "Median, ms", "p95, ms", "Slowest, ms"],
        [[len(people), given.reviews, given.rows, len(waits), *_rounded(waits)]],
    )


def _rounded(waits: np.ndarray) -> list[int]:
    return [round(each) for each in np.percentile(waits, [50, 95, 100])]


if __name__ == "__main__":
    main()
