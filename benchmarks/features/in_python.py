"""Each feature through Python. The process has its kernels loaded, and imports are not timed."""

import gc
import tempfile
from collections.abc import Callable
from pathlib import Path

from oddsift import Review, Table, compare, read_table, simulate
from oddsift.compiling import announce_compiling
from oddsift.workbench import find_groups, find_rules, report_of

from ..costs import Cost, cost_of
from .cases import (
    ANSWERS,
    EVERYWHERE,
    NARROW_100_000,
    NARROW_MILLION,
    NOT_WIDEST,
    Case,
    Reach,
)

_CHUNK = 1000


def warm_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (case := Case("mixed", ANSWERS, Path(folder))).write()
        _costs(case)


def _stream(table: Table) -> None:
    review = Review(window=2048)
    for start in range(0, len(table), _CHUNK):
        review.ingest(table.take(slice(start, start + _CHUNK)))


def _simulate(table: Table) -> None:
    assert simulate(table)["status"]["exit_code"] == "success"


def _compare(table: Table) -> None:
    assert not any(row["error"] for row in compare(table).rows)


def costs(case: Case) -> dict[str, Cost]:
    """Measured again if a kernel that the warm-up does not reach had to be compiled."""
    notices: list[str] = []
    announce_compiling(notices.append)
    found = _costs(case)
    return _costs(case) if notices else found


def _costs(case: Case) -> dict[str, Cost]:
    found: dict[str, Cost] = {}
    saved = case.folder / "python.oddsift"

    def timed(name: str, reach: Reach, work: Callable[[], object], repeats: int = 1) -> None:
        if case.within(reach):
            gc.collect()
            cost = cost_of(lambda: [work() for _ in range(repeats)])
            found[name] = cost._replace(seconds=cost.seconds / repeats)

    def answer() -> None:
        (query,) = review.ask()
        review.tell({query: "anomaly" if table.truth[query.row] else "normal"})
        review.ask()

    def answer_many() -> None:
        labels = ("anomaly" if odd else "normal" for odd in table.truth[:ANSWERS])
        review.tell(dict(enumerate(labels)))
        review.ask()

    def export(suffix: str) -> None:
        review.export(path := case.folder / f"export.{suffix}")
        path.unlink()

    timed(
        "Read and rank, `iforest`",
        NOT_WIDEST,
        lambda: Review("iforest").ingest(read_table(case.table)),
    )
    review = Review()
    timed("Read and rank", EVERYWHERE, lambda: review.ingest(read_table(case.table)))
    table = review.held.table
    timed("First answer", EVERYWHERE, answer)
    timed("An answer", EVERYWHERE, answer, 20)
    timed("Export CSV", EVERYWHERE, lambda: export("csv"))
    timed("Export Parquet", NOT_WIDEST, lambda: export("parquet"))
    timed("Export Excel", NARROW_100_000, lambda: export("xlsx"))
    timed("Groups", EVERYWHERE, lambda: find_groups(review))
    timed("Rules", EVERYWHERE, lambda: find_rules(review))
    timed("Report", EVERYWHERE, lambda: report_of(review, case.shape))
    timed("Save", NOT_WIDEST, lambda: review.save(saved))
    timed(f"{ANSWERS:,} answers at once", EVERYWHERE, answer_many)
    review = Review()  # The first one's memory must not count from here on.
    timed("Load and apply", NOT_WIDEST, lambda: Review.load(saved).ingest(table))
    saved.unlink(missing_ok=True)
    timed("Stream", EVERYWHERE, lambda: _stream(table))
    timed("Simulate", NOT_WIDEST, lambda: _simulate(table))
    timed("Compare", NARROW_MILLION, lambda: _compare(table))
    return found
