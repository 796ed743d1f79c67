"""The one selection that the map, the table and the timeline share."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..memo import Recent
from ..review.answers import check_count
from ..workbench import filters
from ..workbench.conditions import Bound
from ..workbench.groups import time_column
from ..workbench.rules import Rule
from .analysis import Scene
from .ledger import checked_rows
from .looks import Drawing, Look, Scales
from .session import Facet, Session

MOST_CORNERS = 200


@dataclass(frozen=True, eq=False)
class Selection:
    """Fixed when it is made, so that an answer goes to the very rows that were shown."""

    chosen: np.ndarray
    bounds: list[Bound] = field(default_factory=list)
    """The sides of the rule that it comes from."""


class Selections(Facet):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.made: Recent[Selection] = Recent(32)
        self.rules: Recent[Rule] = Recent(256)
        """Rules that pages are showing, by their SQL."""

    def get(self, token: str | None) -> Selection | None:
        return self.made.get(token) if token else None


def moments(scene: Scene) -> np.ndarray:
    """Where each row lies on the timeline: at its time, or else at its number."""
    column = time_column(scene.table)
    return column.numbers if column else np.arange(1.0, len(scene.table) + 1)


def answer_texts(scene: Scene) -> pa.Array:
    (answered, signs), places = scene.whole.review.answered, np.zeros(len(scene.table), np.int8)
    places[answered] = signs + 2
    return pa.array(["", "normal", "unsure", "anomaly"]).take(places)


def _picked(session: Session, scene: Scene, picked: dict[str, Any]) -> Selection:
    chosen = np.full(len(scene.table), not picked)
    if "rows" in picked:
        scene.take(rows := checked_rows(picked["rows"]))
        chosen[rows] = True
    elif "span" in picked:
        times = moments(scene)
        chosen = (times >= float(picked["span"][0])) & (times <= float(picked["span"][1]))
    elif "rule" in picked:
        rule = session.facet(Selections).rules.get(picked["rule"])
        if rule is None:
            raise InputError("That rule is out of date. Open the rules again.")
        bounds = [each for each in rule.conditions if isinstance(each, Bound)]
        return Selection(rule.holds(scene.table), bounds)
    elif "lasso" in picked:
        look = Look.parse({"axes": picked.get("axes")}, len(scene.table.names))
        held, outline = scene.view.review.rows, np.array(picked["lasso"], float).reshape(-1, 2)
        places = Drawing(scene, look, session.facet(Scales)).places(np.arange(len(held)))
        outline = outline[:: len(outline) // MOST_CORNERS + 1]
        chosen[held.start : held.stop] = filters.enclosed(places, outline)
    return Selection(chosen)


def _passing(scene: Scene, key: str, test: dict[str, Any]) -> np.ndarray:
    if key == "label":
        return filters.texts_passing(answer_texts(scene), test)
    if key == "rank":
        return filters.numbers_passing(scene.whole.review.ranking.ranks.astype(float), test)
    return filters.passing(scene.table.columns[int(key.removeprefix("c"))], test)


def select(
    session: Session, picked: dict[str, Any], tests: dict[str, Any], text: str
) -> dict[str, Any]:
    """Select the `picked` rows, or all, that pass the table's filters and hold `text`.

    `picked` has `rows`, a `span` of the timeline, a `rule`, or a `lasso` with its `axes`.
    """
    with session.current() as scene:
        try:
            selection = _picked(session, scene, picked)
            for key, test in tests.items():
                selection.chosen[~_passing(scene, key, test)] = False
        except InputError:
            raise
        except (LookupError, TypeError, ValueError):
            raise InputError("Rows cannot be selected that way.") from None
        table = scene.table
    if text:
        selection.chosen[~filters.containing(table, text)] = False
    with session.changed:
        session.facet(Selections).made.set(token := secrets.token_hex(8), selection)
        return {"token": token} | selection_counts(session, token)


def selection_counts(session: Session, token: str) -> dict[str, int]:
    """Its rows, and those answered; empty if the selection is gone, as after a restart."""
    with session.current() as scene:
        if (selection := session.facet(Selections).get(token)) is None:
            return {}
        chosen, answered = selection.chosen, scene.whole.review.answered[0]
    return {"count": int(chosen.sum()), "answered": int(chosen[answered].sum())}


def selected_rows(session: Session, token: str) -> list[int]:
    with session.changed:
        selection = session.facet(Selections).get(token)
    if selection is None:
        raise InputError("The selection has expired. Select the rows again.")
    check_count(int(selection.chosen.sum()))
    return np.flatnonzero(selection.chosen).tolist()
