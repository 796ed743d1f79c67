"""Streams: ranking and speed beside Random Cut Forest and River; drift, events and the page."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil
from sklearn.metrics import average_precision_score, roc_auc_score

from oddsift import Review, read_table
from oddsift.review.monitor import Monitor
from oddsift.service.workspace import Workspace
from oddsift.store.home import Home
from oddsift.streams.intake import Columns
from oddsift.streams.source import Delivery

from .common import parser, print_table, seconds, suite
from .published import answer

ROWS, SKIPPED, WINDOW = 10_000, 300, 2048
Rows = Iterator[tuple[object, ...]]


def ours(X: np.ndarray, chunk: int, detector: str | None = None) -> np.ndarray:
    review = Review(detector, window=WINDOW)
    return np.concatenate([review.ingest(X[at : at + chunk]) for at in range(0, len(X), chunk)])


def cut_forest(X: np.ndarray) -> np.ndarray:
    from krcf import RandomCutForest

    options = {"dimensions": X.shape[1], "shingle_size": 1, "num_trees": 30, "sample_size": 256}
    forest, scores = RandomCutForest(options | {"random_seed": 0}), []
    for row in X.tolist():
        scores.append(forest.score(row))
        forest.update(row)
    return np.array(scores)


def half_space_trees(X: np.ndarray) -> None:
    from river import anomaly, preprocessing

    model = preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(n_trees=25, seed=0)
    for row in X.tolist():
        record = dict(enumerate(row))
        model.score_one(record)
        model.learn_one(record)


def ranking(data: Path) -> Rows:
    yield "Set", "ROC AUC", "Average precision", "Cut forest, ROC AUC", "Cut forest, precision"
    found = []
    for name, X, y in suite(data, ROWS):
        scores = (each[SKIPPED:] for each in (ours(X, 100), cut_forest(X)))
        metrics = (roc_auc_score, average_precision_score)
        found.append([metric(y[SKIPPED:], each) for each in scores for metric in metrics])
        yield name, *found[-1]
    yield "Mean", *np.mean(found, axis=0)


def speed(data: Path) -> Rows:
    yield "Set", "Cut forest, rows/s", "Default, times that", "k-means, times that"
    found = []
    for name, X, _ in suite(data, ROWS):
        peer = seconds(lambda X=X: cut_forest(X), 1)
        times = [seconds(lambda X=X, d=d: ours(X, 1000, d)) for d in (None, "kmeans")]
        found.append([len(X) / peer, *(peer / each for each in times)])
        yield name, f"{found[-1][0]:,.0f}", *found[-1][1:]
    middle = np.median(found, axis=0)
    yield "Median", f"{middle[0]:,.0f}", *middle[1:]


def single(data: Path) -> Rows:
    yield "Set", "River, µs a row", "Default, µs", "k-means, µs"
    found = []
    ours(np.random.default_rng(0).normal(size=(400, 3)), 1, "kmeans")
    for name, X, _ in suite(data, ROWS // 2):
        ours(X[:200], 1)
        runs = [
            lambda X=X: half_space_trees(X),
            *(lambda X=X, d=d: ours(X, 1, d) for d in (None, "kmeans")),
        ]
        found.append([1e6 * seconds(run, 1) / len(X) for run in runs])
        yield name, *found[-1]
    yield "Median", *np.median(found, axis=0)


def electricity(data: Path) -> Rows:
    """After each window of 1,024 rows, 20 questions, answered one by one from the known label."""
    table = read_table(data / "electricity.csv")

    def finds(detector: str | None, learner: str | None, adapts: bool) -> int:
        review, found = Review(detector, learner, window=1024), 0
        for start in range(0, len(table), 1024):
            review.ingest(table.take(slice(start, start + 1024)), learn=adapts or not start)
            found += answer(review, table.truth, 20)
        return found

    yield "Finds in 540 answers", "Neither", "Drift handling", "Feedback", "Both"
    for title, detector, learner in (("Default", None, None), ("Forest and AAD", "iforest", "aad")):
        yield (
            title,
            *(
                finds(detector, how, adapts)
                for how in ("none", learner)
                for adapts in (False, True)
            ),
        )


def temperature(data: Path) -> Rows:
    """An event is false if it touches none of the four known windows."""
    table = read_table(data / "tables" / "null_machine_temperature_system_failure.csv")
    table = table.with_roles(dict.fromkeys(set(table.schema.number_names) - {"value"}, "ignore"))
    edges = np.flatnonzero(np.diff(table.truth, prepend=False, append=False)).reshape(-1, 2)
    yield "Rolling features", "Budget", "Windows caught", "False events", "Of those, at 2× or more"
    for span in (0, 12):
        for budget in (0.01, 0.001):
            monitor = Monitor(Review(window=WINDOW, budget=budget), Columns(span=span))
            events = list(monitor.take(Delivery([table])).events.values())
            touches = np.array([(e.first < edges[:, 1]) & (e.last >= edges[:, 0]) for e in events])
            false = [event for event, row in zip(events, touches, strict=True) if not row.any()]
            caught = f"{touches.any(axis=0).sum()} of {len(edges)}"
            yield (
                span or "off",
                f"{budget:.1%}",
                caught,
                len(false),
                sum(e.level >= 2 for e in false),
            )


# The map's points are put on their canvas once for each frame that holds new rows.
_COUNT_FRAMES = """(seconds) => new Promise((resolve) => {
  const pen = document.getElementById("map-points").getContext("2d");
  const put = pen.putImageData;
  let [frames, fresh] = [0, false];
  pen.putImageData = (...given) => { fresh = true; put.apply(pen, given); };
  const count = () => { frames += fresh; fresh = false; requestAnimationFrame(count); };
  count();
  setTimeout(() => resolve(frames / seconds), 1000 * seconds);
})"""


def live() -> Rows:
    """The generator at 50,000 rows/s through a real server, to a real browser."""
    from playwright.sync_api import sync_playwright

    from .driving import Server, choose, launch, new_page
    from .driving import answer as press

    def pulse() -> dict:
        with urlopen(f"{api}/pulse") as reply:
            return json.load(reply)

    def flow(title: str) -> tuple[object, ...]:
        before, start = pulse()["rows"], time.perf_counter()
        frames = page.evaluate(_COUNT_FRAMES, 10)
        rate = (pulse()["rows"] - before) / (time.perf_counter() - start)
        return title, f"{rate:,.0f} rows/s, {frames:.1f} frames/s, lag {pulse()['lag']:.2f} s"

    yield "Measure", "Result"
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "home") as server,
        sync_playwright() as playwright,
    ):
        page = new_page(launch(playwright))
        page.goto(f"{server.url}/connect")
        page.click("#connect")
        page.wait_for_selector("#candidate[data-row]")
        api = page.url.replace("/review/", "/api/reviews/")
        choose(page, "#speed", "50,000 rows/s")
        page.wait_for_timeout(3000)
        yield flow("Source to screen")
        for key in "anana":
            press(page, key)
        page.wait_for_timeout(2000)
        yield flow("The same after five answers")


def memory(rows: int = 10_000_000) -> Rows:
    """The generator at full speed through a real worker, which stores it and draws maps."""
    yield "Rows", "Worker's memory, MB", "Database, MB"
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Home(Path(folder)))
        plan = {"source": "generator", "share": 0.01}
        stream = workspace.start_stream("", {"stream": plan, "speed": 1_000_000})
        worker = psutil.Process(workspace.worker.start().child.pid)
        for mark in range(rows // 10, rows + 1, rows // 10):
            while (seen := workspace.record(stream).row_count) < mark:
                time.sleep(1)
                if seen > SKIPPED:
                    workspace.ask(stream, "frame", version=0)
            disk = sum(file.stat().st_size for file in workspace.home.database.parent.iterdir())
            yield f"{mark:,}", worker.memory_info().rss >> 20, disk >> 20
        workspace.worker.close()


def main() -> None:
    on_data = {each.__name__: each for each in (ranking, speed, single, electricity, temperature)}
    generated = {each.__name__: each for each in (live, memory)}
    options, names = parser(__doc__), [*on_data, *generated]
    options.add_argument("--only", nargs="+", choices=names, default=names)
    given = options.parse_args()
    for name in given.only:
        rows = on_data[name](given.data) if name in on_data else generated[name]()
        print_table([str(title) for title in next(rows)], rows)
        print()


if __name__ == "__main__":
    main()
