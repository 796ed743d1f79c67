"""The default comparison on 50,000 rows, against a plain loop over scikit-learn's detectors.

The loop fits each detector once. `auto` has no counterpart there, so the loop is spared it. Ours
runs all six detectors on three seeds, and plants anomalies too when there are no labels.
"""

import io
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from oddsift import compare
from oddsift.service.workspace import Workspace
from oddsift.store.home import Home

from .common import parser, print_table, seconds, suite
from .plain import plain_loop

ROWS = 50_000


def on_the_page(space: Workspace, table: pd.DataFrame) -> tuple[float, float, float, float]:
    """Seconds to the first result and to the last; an answer's median ms before and meanwhile."""
    review = space.receive(io.BytesIO(table.to_parquet()))
    space.start_import(review, "table.parquet")
    while not space.import_status(review)["ready"]:
        pass
    rows = iter(range(len(table)))

    def answer() -> None:
        row = next(rows)
        event = {"id": str(row), "rows": [row], "label": "normal"}
        space.ask(review, "answer", events=[event], showing=None)

    def answering() -> float:
        times = []
        for _ in range(15):
            time.sleep(0.05)
            times.append(seconds(answer, 1))
        return 1000 * float(np.median(times))

    start, first = time.perf_counter(), None
    space.ask(review, "start_comparison")
    board = space.ask(review, "comparison_board")
    while True:
        if first is None and board["ranked"]:
            first = time.perf_counter() - start
        if board["job"]["state"] != "running":
            break
        board = space.ask(review, "comparison_board", seen=board["job"]["version"])
    last = time.perf_counter() - start
    assert first is not None
    assert not any(row["error"] for row in board["rows"])
    before = answering()
    space.ask(review, "start_comparison", changes={"seeds": 30})
    meanwhile = answering()
    space.ask(review, "cancel_comparison")
    return first, last, before, meanwhile


def speed(data: Path, only: list[str] | None) -> None:
    def lines(space: Workspace) -> Iterator[tuple[object, ...]]:
        for name, X, y in suite(data, ROWS):
            if len(X) > 0.9 * ROWS and (not only or name in only):
                table = pd.DataFrame(X).add_prefix("x")
                on_the_page(space, table[:2000])  # Loads the kernels.
                theirs = plain_loop(X, y)
                for labels, shown in (("known", table.assign(label=y)), ("none", table)):
                    first, last, *answers = on_the_page(space, shown)
                    loop = sum(theirs), max(theirs), sum(theirs) / last
                    yield name, len(X), labels, first, last, *loop, *answers

    header = [
        "Set",
        "Rows",
        "Labels",
        "First result, s",
        "All, s",
        "Plain loop, s",
        "Its slowest, s",
    ]
    with tempfile.TemporaryDirectory() as folder:
        space = Workspace(Home(Path(folder)))
        try:
            print_table([*header, "Ratio", "Answer, ms", "While comparing, ms"], lines(space))
        finally:
            space.worker.close()


def choice(data: Path, only: list[str] | None) -> None:
    """The true share of anomalies in the top 100 of the detector that each test picks."""

    def lines() -> Iterator[tuple[object, ...]]:
        table = []
        for name, X, y in suite(data, 5000):
            if only and name not in only:
                continue
            result, answers = compare(X, top=100), {}
            shares = {key: y[each.tops[0]].mean() for key, each in result.ranked.items()}
            picks = [result.close[0]]
            for _ in range(2):
                answers |= {
                    row: "anomaly" if y[row] else "normal" for row in result.blind.waiting()
                }
                result = compare(X, top=100, answers=answers, seeds=1)
                picks.append(result.close[0])
            figures = [np.mean(list(shares.values())), shares["auto"], *map(shares.get, picks)]
            table.append([*figures, max(shares.values()), float(len(answers))])
            yield name, *table[-1]
        yield "Mean", *np.mean(table, axis=0)

    picks = ["At random", "Always auto", "Planted", "One blind round", "Two", "The best"]
    print_table(["Set", *picks, "Answers in two"], lines())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--part", choices=["speed", "choice"], default="speed")
    options.add_argument("--only", nargs="+", metavar="SET")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    {"speed": speed, "choice": choice}[arguments.part](arguments.data, arguments.only)


if __name__ == "__main__":
    main()
