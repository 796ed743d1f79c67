"""How one page wants the map drawn: its axes, colours, zoom and selection."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..memo import Recent
from ..review.projection import COLOURS
from ..tables import Column
from ..workbench.axes import SHADES, Axis
from .analysis import Scene
from .session import Facet, Session

GREY = COLOURS + SHADES
ANOMALY, NORMAL = GREY + 1, GREY + 2
"""A point's colour is a cluster's, then a shade, then one of these; see assets/paint.mjs."""
_SALTS = (0.7548776662, 0.5698402910)


@dataclass(frozen=True)
class Look:
    colour: str | int = "cluster"
    """`cluster`, `score`, `label`, or the position of a column."""
    axes: list[int] | None = None
    """The positions of two columns; None for the main directions."""
    box: list[float] | None = None
    """Left, right, bottom and top of a zoomed map."""
    selection: str | None = None

    @staticmethod
    def parse(given: Any, columns: int) -> "Look":
        try:
            look = Look(**given)
            named = [*(look.axes or ()), *([] if isinstance(look.colour, str) else [look.colour])]
            valid = all(type(at) is int and 0 <= at < columns for at in named)
            valid &= len(look.axes or "xy") == 2 and isinstance(look.selection, str | None)
            if look.box is not None:
                left, right, bottom, top = look.box
                valid &= -1e6 < left < right < 1e6 and -1e6 < bottom < top < 1e6
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError("The map cannot be drawn that way.")
        return look


class Scales(Facet):
    """The axes of recently shown columns, fitted to the whole table."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._axes: Recent[Axis] = Recent(8)

    def of(self, scene: Scene, at: int) -> Axis:
        return self._axes.fetch(f"{scene.whole.id}/{at}", lambda: Axis(scene.table.columns[at]))


class Drawing:
    """The rows of a scene's view under one look."""

    def __init__(self, scene: Scene, look: Look, scales: Scales) -> None:
        self.look, self._scene, self._scales = look, scene, scales
        self._review = scene.view.review
        self.axes = [scales.of(scene, at) for at in look.axes or ()]

    def _column(self, axis: Axis) -> Column:
        return self._review.held.table.column(axis.name)

    def places(self, positions: np.ndarray) -> np.ndarray:
        if not self.axes:
            return self._scene.view.projection.drawn(positions)
        table, ids = self._review.held.table, positions + self._review.rows.start
        if len(positions) < len(table):
            table, positions = table.take(positions), np.arange(len(positions))
        sides = zip(self.axes, _SALTS, strict=True)
        places = [axis.place(table.column(axis.name), ids, salt) for axis, salt in sides]
        return np.column_stack(places).astype(np.float32)

    def where(self, row: int | None) -> dict[str, Any]:
        """A row and its place, which is empty unless the view holds it."""
        held = self._review.rows
        here = np.array([row - held.start] if row is not None and row in held else [], int)
        return {"row": row, "place": self.places(here).ravel().tolist()}

    @cached_property
    def colours(self) -> tuple[np.ndarray, list[tuple[int, str]]]:
        """Each row's colour, and a legend of colours with their meanings."""
        review, by = self._review, self.look.colour
        first, last = COLOURS, GREY - 1
        if by == "score":
            # Most shades go to the oddest rows: the last is the top thousandth.
            sample = review.ranking.scores[:: len(review.rows) // 50_000 + 1]
            edges = np.quantile(sample, 1 - np.geomspace(0.6, 0.001, SHADES - 1))
            legend = [(first, "Ordinary"), (last, "Odd")]
            return first + edges.searchsorted(review.ranking.scores), legend
        if by == "label":
            colours, (answered, signs) = np.full(len(review.rows), GREY), review.answered
            colours[answered] = np.array([GREY, ANOMALY, NORMAL])[signs]
            return colours, [(ANOMALY, "Anomaly"), (NORMAL, "Normal"), (GREY, "No answer")]
        if isinstance(by, str):
            return self._scene.view.projection.colours, []
        axis = self._scales.of(self._scene, by)
        if axis.kinds is None:
            shades, ends = axis.shades(self._column(axis))
            return np.where(shades < 0, GREY, first + shades), [(first, ends[0]), (last, ends[1])]
        codes, kinds = axis.codes(self._column(axis)), axis.kinds[: COLOURS - 1]
        others = [(GREY, "Other")] if codes.max() >= len(kinds) else []
        return np.where(codes < len(kinds), codes, GREY), [*enumerate(kinds), *others]
