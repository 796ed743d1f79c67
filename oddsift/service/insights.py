"""What the tabs under the map show, and the remarks that analysts leave on rows."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ..labels import Remark
from ..workbench.conditions import Bound
from ..workbench.diagnostics import angles, trust
from ..workbench.groups import Gathering, time_column
from ..workbench.rules import find_rules
from ..workbench.similar import similar_rows
from .ledger import checked_rows
from .ranked import row_data
from .selections import Selections, moments
from .session import Session
from .settings import MAX_FIELDS

MOST_GROUPS = 60
_BUCKETS = 700
_TYPICAL_ROWS = 50_000


def similar(session: Session, row: int) -> dict[str, Any]:
    """The row, the nearest ordinary rows and the nearest answered ones, its odd columns first."""
    whole = session.snapshot()
    review, table = whole.review, whole.review.held.table
    names = table.names[:MAX_FIELDS]
    (findings,) = whole.explainer.explain(session.take(checked_rows([row])))
    odd = [name for each in findings for name in (each.column, *each.partners) if name in names]
    hidden = table.schema.label.name if table.schema.label else None
    shown = [name for name in dict.fromkeys([*odd, *names]) if name != hidden]
    ordinary, answered = similar_rows(review, row)
    return {
        "columns": [(name, f"c{names.index(name)}") for name in shown],
        "odd": odd,
        "row": row_data(review, [row]),
        "ordinary": row_data(review, ordinary),
        "answered": row_data(review, answered),
    }


def groups(session: Session) -> dict[str, Any]:
    review = session.snapshot().review
    gathering, labels = Gathering(review), review.history.labels
    found = gathering.described(gathering.members[:MOST_GROUPS])
    shown = [
        asdict(group) | {"answers": [labels[row] for row in group.rows if row in labels]}
        for group in found
    ]
    sizes = list(map(len, gathering.members))
    return {"groups": shown, "count": len(sizes), "rows": sum(sizes)}


def rules(session: Session) -> list[dict[str, Any]]:
    review = session.snapshot().review
    found, places = find_rules(review), review.held.table.schema.positions
    with session.changed:
        for rule in found:
            session.facet(Selections).rules.set(rule.sql(), rule)
    return [
        {name: getattr(rule, name) for name in ("rows", "anomalies", "precision", "coverage")}
        | {"words": rule.words(), "sql": rule.sql(), "pandas": rule.pandas()}
        | {"axes": list({places[c.column]: 0 for c in rule.conditions if isinstance(c, Bound)})}
        for rule in found
    ]


def timeline(session: Session, selection: str | None) -> dict[str, Any]:
    """The oddest row of each short stretch of time, and the selected one if there is any.

    As on a stream, a typical row has the level 0 and the cut-off is at 1.
    """
    with session.current() as scene:
        review, times, column = scene.whole.review, moments(scene), time_column(scene.table)
        scores, chosen = review.ranking.scores, session.facet(Selections).get(selection)
        threshold, (answered, signs) = review.ranking.threshold(review.budget), review.answered
    known, found = np.flatnonzero(~np.isnan(times)), answered[signs > 0]
    start, length = times[known].min(initial=np.inf), np.ptp(times[known]) if len(known) else 0

    typical = np.median(scores[:: len(scores) // _TYPICAL_ROWS + 1])

    def peaks(rows: np.ndarray) -> dict[str, Any]:
        buckets = ((times[rows] - start) * ((_BUCKETS - 1) / (length or 1))).astype(int)
        highest, at = np.full(_BUCKETS, -np.inf), np.full(_BUCKETS, -1)
        np.maximum.at(highest, buckets, scores[rows])
        top = scores[rows] == highest[buckets]
        at[buckets[top]] = rows[top]
        at = at[at >= 0]
        levels = (scores[at] - typical) / (max(threshold - typical, 0) or 1)
        return {"rows": at.tolist(), "times": times[at].tolist(), "levels": levels.tolist()}

    return {
        "title": column.name if column else "Row",
        "dated": bool(column and column.field.dated),
        "all": peaks(known),
        "anomalies": peaks(found[~np.isnan(times[found])]),
        "selected": peaks(known[chosen.chosen[known]] if chosen else known[:0]),
    }


def read_remark(session: Session, rows: list[int]) -> dict[str, Any]:
    """What these rows' remarks have in common, and every kind named so far."""
    found = session.remarks.of(checked_rows(rows))
    each = [found.get(row, Remark()) for row in rows]
    shared = {
        part: values.pop() if len(values := {getattr(r, part) for r in each}) == 1 else ""
        for part in ("kind", "note")
    }
    return shared | {"kinds": session.remarks.kinds()}


def write_remark(session: Session, rows: list[int], parts: dict[str, str], author: str) -> None:
    """Set the `kind`, the `note` or both on these rows."""
    session.take(checked_rows(rows))
    old, new = session.remarks.of(rows), {key: str(text).strip() for key, text in parts.items()}
    written = {row: Remark(**vars(old.get(row, Remark())) | new) for row in rows}
    session.remarks.write(written, author)


def diagnose(session: Session, row: int | None) -> dict[str, Any]:
    review = session.snapshot().review
    rows = [row] if row is not None and row in review.rows else []
    return {"angles": angles(review), "trust": trust(review, rows)}
