"""What every benchmark needs: the suite, a timer and a table printer."""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np


def parser(description: str | None, *, data: bool = True) -> argparse.ArgumentParser:
    """The command line of a benchmark, which starts with the folder of public data sets."""
    made = argparse.ArgumentParser(description=description)
    if data:
        made.add_argument("data", type=Path, help="folder that holds benchmarks/*.npz and tables/")
    return made


def suite(data: Path, rows: int | None = 20_000) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each labelled set as (name, X, y), shuffled and cut to `rows`."""
    paths = sorted((data / "benchmarks").glob("*.npz"))
    if not paths:
        raise SystemExit(f"No .npz sets in {data / 'benchmarks'}")
    for path in paths:
        with np.load(path) as arrays:
            X, y = arrays["X"], arrays["y"].ravel().astype(bool)
        order = np.random.default_rng(0).permutation(len(X))[:rows]
        yield path.stem, X[order], y[order]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best time of `repeats` calls; with two or more, that is a warm one."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def short(number: float) -> str:
    return f"{number:.2g}" if number < 10 else f"{number:,.0f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        print("| " + " | ".join(cells) + " |", flush=True)
