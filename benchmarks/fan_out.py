"""How much sooner a grid of experiments finishes on two workers than on one.

    python -m benchmarks.fan_out [--runs 12] [--rows 5000]

Each worker is kept to one core, so that it stands for a machine of its own.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

from oddsift.experiments import plan_grid
from oddsift.service.crew import Crew

from .cluster import Installation, until
from .common import parser, print_table


def write_table(path: Path, rows: int) -> None:
    X, odd = np.random.default_rng(0).normal(size=(rows, 8)), np.arange(rows) % 50 == 0
    X[odd, :2] += 3
    pd.DataFrame(X, columns=[*"abcdefgh"]).assign(label=odd.astype(int)).to_csv(path, index=False)


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--runs", type=int, default=12)
    options.add_argument("--rows", type=int, default=5000)
    given = options.parse_args()
    with Installation([], workers=2) as site:
        for worker, core in zip(site.workers, sorted(os.sched_getaffinity(0)), strict=False):
            for thread in Path(f"/proc/{worker.process.pid}/task").iterdir():
                os.sched_setaffinity(int(thread.name), {core})
        write_table(file := site.folder / "table.csv", given.rows)
        jobs, crew = plan_grid(file, {"seed": range(given.runs)}), Crew(site.workspace.worker)

        def timed(jobs: list[dict]) -> float:
            start = time.perf_counter()
            assert all(
                each["status"]["exit_code"] == "success" for each in crew.grid(site.home, jobs)
            )
            return time.perf_counter() - start

        timed(jobs[:2])  # Each worker loads its kernels.
        two = timed(jobs)
        site.workers[1].kill()
        until(lambda: crew.size == 1)
        one = timed(jobs)
    header = ["Runs", "One worker, s", "Two workers, s", "Times sooner"]
    print_table(header, [[len(jobs), one, two, one / two]])


if __name__ == "__main__":
    main()
