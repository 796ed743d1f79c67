"""Every step from a file to a report, through Python and the command line, on four shapes."""

import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .common import parser, print_table
from .shapes import MOST_WIDE_ROWS, SHAPES, write_table

# What someone would write without oddsift. It leaves out the text, and gives no reasons.
PLAIN_SCRIPT = """
import sys, pandas as pd
from sklearn.ensemble import IsolationForest
table = pd.read_csv(sys.argv[1])
X = table.select_dtypes("number").fillna(0)
table["score"] = -IsolationForest(random_state=0, n_jobs=-1).fit(X).score_samples(X)
table["rank"] = table["score"].rank(ascending=False, method="min")
table.to_csv(sys.stdout, index=False)
"""


def run(*command: object) -> tuple[float, float, bytes]:
    """Seconds, peak gigabytes and the end of the output of a Python process."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *map(str, command)], stdout=out, stderr=out)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(max(out.tell() - 2000, 0))
        if status:
            raise SystemExit(out.read().decode())
        return seconds, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20), out.read()


def steps(path: Path) -> dict[str, float]:
    """The seconds that each step of a review takes, in this process."""
    from oddsift import Review, read_table
    from oddsift.workbench import find_groups, find_rules, report_of

    review, times, saved = Review(), {}, path.with_suffix(".oddsift")

    def timed(name: str, work: Callable[[], object], repeats: int = 1) -> None:
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        times[name] = (time.perf_counter() - start) / repeats

    def answer() -> None:
        review.tell({review.ask()[0]: ("anomaly", "normal")[len(review.labels) % 2]})
        review.ask()

    timed("Read and rank", lambda: review.ingest(read_table(path)))
    timed("First answer", answer)
    timed("An answer", answer, 20)
    timed("Export", lambda: review.export(os.devnull))
    timed("Groups", lambda: find_groups(review))
    timed("Rules", lambda: find_rules(review))
    timed("Report", lambda: report_of(review, path.name))
    timed("Save", lambda: review.save(saved))
    table, review = review.held.table, None
    gc.collect()
    timed("Load and apply", lambda: Review.load(saved).ingest(table))
    return times


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    options.add_argument("--shapes", choices=SHAPES, nargs="+", default=SHAPES)
    options.add_argument("--steps", type=Path, help="time the Python steps on one file, as JSON")
    chosen = options.parse_args()
    if chosen.steps:
        steps(write_table(chosen.steps.parent, "mixed", 999))  # Loads the kernels.
        return print(json.dumps(steps(chosen.steps)))

    def cases(folder: Path) -> Iterator[tuple[str, Path]]:
        for shape in chosen.shapes:
            for rows in chosen.rows:
                if shape != "wide" or rows <= MOST_WIDE_ROWS:
                    yield f"{shape}, {rows:,}", write_table(folder, shape, rows)

    python, commands = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, path in cases(Path(folder)):
            _, memory, output = run("-m", "benchmarks.features", "--steps", path)
            times = json.loads(output.splitlines()[-1])
            python.append([name, *times.values(), memory])
            forest = run("-m", "oddsift", "score", path, "--detector", "iforest")[0]
            plain, default = run("-c", PLAIN_SCRIPT, path)[0], run("-m", "oddsift", "score", path)
            commands.append([name, plain, forest, forest / plain, default[0], default[1]])
    print_table(["Python, seconds", *times, "Peak GB"], python)
    print()
    header = ["`oddsift score`, seconds", "Plain script", "`iforest`", "Ratio", "`auto`", "Peak GB"]
    return print_table(header, commands)


if __name__ == "__main__":
    main()
