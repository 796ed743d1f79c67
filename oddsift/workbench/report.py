"""A review as one HTML page that needs no other file and runs no script."""

from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader

from .. import catalog
from ..labels import Label, Remark
from ..review import Review
from ..review.answers import key_column
from ..review.projection import EDGE, Projection
from .groups import Gathering, time_column
from .rules import find_rules

MOST_FINDINGS = 300
_OPEN_ROWS = 25
_DOTS = 4000
_GROUPS = 15
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)
_TEMPLATES.filters["n"] = "{:,}".format


def _findings(review: Review, positions: np.ndarray, remarks: Mapping[int, Remark]) -> list[dict]:
    table = review.held.table
    chosen, places = table.take(positions), table.schema.positions
    # Seeing that an ID never repeats would take longer than all else in a large table.
    key = key_column(table.take(slice(_DOTS)), table.names)
    naming = [places[column.name] for column in (key, time_column(table)) if column]
    rows = zip(
        (positions + review.rows.start).tolist(),
        review.ranking.ranks_of(positions).tolist(),
        review.explainer.explain(chosen),
        chosen.cells(slice(None)),
        strict=True,
    )
    return [
        {"row": row + 1, "rank": rank, "findings": findings, "remark": remarks.get(row)}
        | {"known_as": [cells[at] for at in naming]}
        for row, rank, findings, cells in rows
    ]


def _dots(projection: Projection, positions: np.ndarray) -> str:
    """An SVG path of dots in a box of 800 by 400."""
    places = (projection.drawn(positions) / (2.1 * EDGE) * [800, -400] + [400, 200]).round()
    return "".join(f"M{x:.0f} {y:.0f}h0" for x, y in np.unique(places, axis=0).tolist())


def _settings(review: Review) -> dict[str, str]:
    lines = {}
    for kind in catalog.CATALOG:
        part = getattr(review, kind)
        entry, values = catalog.entry_of(kind, part), catalog.parameters_of(part)
        chosen = [(each.title, values.get(each.name)) for each in entry.settings] if entry else []
        told = "; ".join(f"{title}: {value}" for title, value in chosen if value is not None)
        lines[kind.capitalize()] = f"{entry.title if entry else type(part).__name__}. {told}"
    cut_off = "False-alarm rate" if review.ranking.clean is not None else "Review budget"
    return lines | {cut_off: f"{100 * review.budget:g}%", "Seed": str(review.seed)}


def report_of(
    review: Review,
    title: str,
    remarks: Mapping[int, Remark] | None = None,
    projection: Projection | None = None,
) -> str:
    """Findings with their reasons, groups, rules, charts and settings."""
    (answered, signs), scores, table = review.answered, review.ranking.scores, review.held.table
    projection = projection or Projection(review.held.X, review.seed)
    found = answered[signs > 0]
    flagged = np.setdiff1d(np.flatnonzero(review.flagged()), answered)
    listed, waiting = (rows[np.argsort(-scores[rows], kind="stable")] for rows in (found, flagged))
    finds = review.history.finds()
    across, up = (finds / np.maximum(finds[-1], 1)).T
    curve = zip(400 * across, 100 - 100 * up, strict=True)
    layers = {
        "all": np.unique(np.linspace(0, len(table) - 1, _DOTS).astype(int)),
        "open": waiting[:_DOTS],
        "normal": answered[signs < 0],
        "anomaly": found,
    }
    gathering = Gathering(review)
    return _TEMPLATES.get_template("report.html").render(
        title=title,
        today=date.today(),
        version=version("oddsift"),
        table=table,
        counts={label: int((signs == label.sign).sum()) for label in Label},
        anomalies=_findings(review, listed[:MOST_FINDINGS], remarks or {}),
        waiting=_findings(review, waiting[:_OPEN_ROWS], remarks or {}),
        waiting_count=len(waiting),
        groups=gathering.described([at for at in gathering.members if len(at) > 1][:_GROUPS]),
        rules=find_rules(review),
        layers={name: _dots(projection, rows) for name, rows in layers.items()},
        variance=projection.variance_shown,
        curve="M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in curve),
        settings=_settings(review),
        notes=review.notes,
    )
