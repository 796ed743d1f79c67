"""What the Compare page draws and downloads. Rows go by their ids; points are thinned here."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..experiments.comparison import Comparison
from ..experiments.comparison.answers import answered_ranks
from ..experiments.comparison.result import flat
from ..experiments.comparison.standing import Standing, mid_ranks
from ..labels import Label
from ..tables import Role
from ..tables.write_csv import write_csv
from .cards import shown
from .comparing import Contest, Snapshot, rounds
from .session import Session
from .settings import MAX_FIELDS

_MAP_POINTS = 6000
"""Over all the maps, which are SVG."""
_MOST_MARKS = 300
_TIME_STEPS = 350

Json = dict[str, Any]


def _series(comparison: Comparison) -> Iterator[tuple[Json, Standing]]:
    for at, (name, standing) in enumerate(comparison.standings.items()):
        if name in comparison.ranked:
            yield {"detector": name, "title": standing.contender.title, "series": at}, standing


def _few(rows: np.ndarray, most: int) -> np.ndarray:
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _anomalies(comparison: Comparison) -> np.ndarray:
    """Known ones, or else those that the analyst confirmed."""
    if comparison.subject.labelled:
        return np.flatnonzero(comparison.subject.signs > 0)
    return np.array([r for r, given in comparison.answers.items() if given is Label.ANOMALY], int)


def _maps(comparison: Comparison, snapshot: Snapshot) -> Json:
    table, axes = comparison.subject.table, comparison.subject.axes

    def placed(rows: np.ndarray) -> Json:
        if axes is None:
            x, y = snapshot.projection.drawn(rows).astype(float).round(4).T
        else:
            x, y = table.numbers[rows].clip(axes[:, 0], axes[:, -1]).T
        return {"x": x.tolist(), "y": y.tolist(), "rows": (rows + snapshot.first).tolist()}

    maps = []
    for about, standing in _series(comparison):
        assert standing.scores is not None
        top = standing.tops[0]
        maps.append(about | {"top": placed(top[:_MOST_MARKS])})
        if (surface := standing.surface) is not None:
            # By rank, since scores have no common scale and some grow without bound.
            usual = mid_ranks(surface.ravel()).reshape(surface.shape) / surface.size
            beyond = (surface - standing.scores[top[-1]]) / (np.ptp(surface) or 1)
            maps[-1] |= {"usual": usual.round(3).tolist(), "beyond": beyond.round(7).tolist()}
    sample = _few(np.arange(len(table)), _MAP_POINTS // len(comparison.standings))
    return {
        "maps": maps,
        "sample": placed(sample),
        "rows": len(table),
        "anomalies": placed(_few(_anomalies(comparison), _MOST_MARKS // 2)),
        "axes": None if axes is None else axes.tolist(),
        "names": table.schema.number_names[:2],
    }


def _accuracy(comparison: Comparison, _: Snapshot) -> Json:
    series = [a | each.figures() | {"curve": each.curve} for a, each in _series(comparison)]
    return {"series": series}


def _agreement(comparison: Comparison, snapshot: Snapshot) -> Json:
    disputed = [row | {"row": row["row"] + snapshot.first} for row in comparison.disputed()]
    series = [about for about, _ in _series(comparison)]
    return {"series": series, "pairs": comparison.agreement(), "disputed": disputed}


def _answers(comparison: Comparison, snapshot: Snapshot) -> Json:
    rows = {row["detector"]: row for row in comparison.rows}
    series = []
    for about, standing in _series(comparison):
        series.append(rows[about["detector"]] | about)
        for label in (Label.ANOMALY, Label.NORMAL):
            answered = _few(answered_ranks(standing.ranks, comparison.answers, label)[0], 150)
            ranks = standing.ranks[answered].tolist()
            series[-1][label] = {"rows": (answered + snapshot.first).tolist(), "ranks": ranks}
    return {"series": series, "rounds": rounds(comparison), "rows": len(comparison.subject.table)}


def _blind_row(comparison: Comparison, snapshot: Snapshot) -> Json:
    """The next row of the round, with nothing that says who chose it or how odd it is."""
    blind = comparison.blind
    if blind is None or not (waiting := blind.waiting()):
        return {"row": None, "finished": blind and blind.finished}
    table = comparison.subject.table
    cells = zip(table.schema.fields, table.cells(waiting[:1])[0], strict=True)
    # A file that was scored before carries its old ranks along.
    visible = [
        (field, cell)
        for field, cell in cells
        if field.role is not Role.LABEL and not field.name.startswith("oddsift_")
    ]
    sample = table.numbers[:: -(-len(table) // 2000)]

    def usual(name: str) -> str:
        at = table.schema.number_positions.get(name)
        if at is None or not len(values := sample[np.isfinite(sample[:, at]), at]):
            return ""
        ends = np.quantile(values, [0.05, 0.95])
        return " to ".join(f"{end:,.0f}" if 1e3 < abs(end) < 1e15 else f"{end:.3g}" for end in ends)

    return {
        "row": waiting[0] + snapshot.first,
        "finished": blind.finished,
        "waiting": len(waiting),
        "fields": [(f.name, shown(cell), usual(f.name)) for f, cell in visible[:MAX_FIELDS]],
    }


def _timeline(comparison: Comparison, snapshot: Snapshot) -> Json:
    rows = len(comparison.subject.table)
    starts = np.arange(0, rows, -(-rows // _TIME_STEPS))
    series = []
    for about, standing in _series(comparison):
        assert standing.scores is not None
        peaks, top = np.fmax.reduceat(standing.scores, starts), standing.tops[0]
        marked = top[:_MOST_MARKS]
        series.append(
            about
            | {"peaks": [None if np.isnan(peak) else peak for peak in peaks.tolist()]}
            | {"rows": (marked + snapshot.first).tolist()}
            | {"scores": standing.scores[marked].tolist(), "cut": standing.scores[top[-1]].item()}
        )
    return {
        "series": series,
        "steps": (starts + snapshot.first).tolist(),
        "anomalies": (_few(_anomalies(comparison), _MOST_MARKS) + snapshot.first).tolist(),
    }


_VIEWS: dict[str, Callable[[Comparison, Snapshot], Json]] = {
    "maps": _maps,
    "accuracy": _accuracy,
    "agreement": _agreement,
    "answers": _answers,
    "blind": _blind_row,
    "timeline": _timeline,
}


def comparison_view(session: Session, name: str) -> Json:
    if name not in _VIEWS:
        raise InputError(f"A comparison has no view {name!r}.")
    _, comparison, snapshot = session.facet(Contest).current()
    return _VIEWS[name](comparison, snapshot) | {
        "top": comparison.top,
        "mode": comparison.plan.mode,
        "window": comparison.plan.window,
        "labelled": bool(comparison.subject.labelled),
        "ranked": len(comparison.ranked),
    }


def as_csv(grid: pa.Table | list[Json]) -> bytes:
    if isinstance(grid, list):
        names = dict.fromkeys(name for row in grid for name in row)
        cells = {name: [row.get(name) for row in grid] for name in names}
        grid = pa.table({k: v for k, v in cells.items() if any(c is not None for c in v)})
    if not len(grid):
        raise InputError("There is nothing to download yet.")
    write_csv(grid, out := io.BytesIO(), header=True)
    return out.getvalue()


def comparison_csv(session: Session, name: str) -> bytes:
    """One of the page's tables. As in an export, rows are numbered from 1."""
    _, comparison, snapshot = session.facet(Contest).current()
    number = snapshot.first + 1

    def ranks(rows: Any) -> list[Json]:
        return [
            {"row": row + number, "answer": comparison.answers.get(row)}
            | {f"{key}_rank": each.ranks[row] for key, each in comparison.ranked.items()}
            for row in rows
        ]

    tables: dict[str, Callable[[], list[Json]]] = {
        "leaderboard": lambda: [flat(row) for row in comparison.board],
        "curves": comparison.curves,
        "seeds": lambda: [
            {"detector": row["detector"]} | run for row in comparison.rows for run in row["runs"]
        ],
        "agreement": comparison.agreement,
        "disputed": lambda: ranks(each["row"] for each in comparison.disputed()),
        "answers": lambda: ranks(sorted(comparison.answers)),
        "outliers": lambda: ranks(
            sorted({row for each in comparison.ranked.values() for row in each.tops[0].tolist()})
        ),
    }
    if name not in tables:
        raise InputError(f"A comparison has no table {name!r}.")
    return as_csv(tables[name]())
