"""What the map draws, packed for the canvas.

A frame is the length of a JSON header (uint32), the header padded to 4 bytes, then two lists: the
marks, and the points unless the page has them already. A list of n is n uint32 rows, 2n float32
coordinates, n uint8 kinds and n uint8 opacities, padded to 4 bytes. All are little-endian.
"""

import json
from typing import Any

import numpy as np

from ..review.projection import EDGE
from .analysis import Analysis
from .looks import Drawing, Look, Scales
from .selections import Selection, Selections
from .session import PATIENCE, Session

MAX_POINTS = 100_000
"""With more in view, each cell of a fine grid is drawn as one row, darker the more it holds."""
MAX_RINGS = 2_000
RING = 3
"""The kind of a circled row. A labelled row's is its `Label.sign` + 1; a point's is its colour."""
_ACROSS, _UP = 480, 220
_FAINT = 0.18


def _packed(rows: np.ndarray, places: np.ndarray, kinds: np.ndarray, opacity: np.ndarray) -> bytes:
    parts = (
        rows.astype("<u4"),
        places.astype("<f4"),
        kinds.astype("u1"),
        (255 * opacity).astype("u1"),
    )
    return b"".join(part.tobytes() for part in parts) + bytes(-2 * len(rows) % 4)


def _thinned(
    places: np.ndarray, box: list[float], priority: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The positions to draw within `box`, and how dark each is if it stands for others."""
    left, right, bottom, top = box
    x = (places[:, 0] - left) * np.float32(_ACROSS / (right - left))
    y = (places[:, 1] - bottom) * np.float32(_UP / (top - bottom))
    inside = np.flatnonzero((x >= 0) & (x < _ACROSS) & (y >= 0) & (y < _UP))
    if len(inside) <= MAX_POINTS:
        return inside, None
    cells = y[inside].astype(np.int32) * _ACROSS + x[inside].astype(np.int32)
    counts, best = np.bincount(cells), np.zeros(cells.max() + 1, np.int64)
    np.maximum.at(best, cells, priority[inside].astype(np.int64) << 32 | inside)
    darkness = np.log(counts[counts > 0]) / np.log(counts.max() + 1)
    return best[counts > 0] & 0xFFFFFFFF, 0.3 + 0.7 * darkness


def _points(view: Analysis, drawing: Drawing, chosen: np.ndarray | None) -> tuple[dict, bytes]:
    held, look = view.review.rows, drawing.look
    positions, darkness = np.arange(len(held)), None
    places, (colours, legend) = drawing.places(positions), drawing.colours
    if cropped := len(held) > MAX_POINTS:
        priority = colours * (look.colour == "score") + (0 if chosen is None else 256 * chosen)
        positions, darkness = _thinned(
            places, look.box or [-1.01 * EDGE, 1.01 * EDGE] * 2, priority
        )
        places, colours = places[positions], colours[positions]
    opacity = np.ones(len(positions)) if darkness is None else darkness
    if chosen is not None:
        opacity = np.where(chosen[positions], 1, _FAINT * opacity)
    about = {"count": len(positions), "cropped": cropped, "dense": darkness is not None}
    return about | {"legend": legend}, _packed(positions + held.start, places, colours, opacity)


def _guides(drawing: Drawing, selection: Selection | None) -> dict[str, Any]:
    """For column axes: their names and ticks, and the box of a selected rule."""
    box, axes, sides = drawing.look.box or [-1, 1, -1, 1], [], []
    for at, axis in enumerate(drawing.axes):
        axes.append({"name": axis.name, "ticks": axis.ticks(*box[2 * at : 2 * at + 2])})
        sides += [-2 * EDGE, 2 * EDGE]
        for bound in selection.bounds if selection else ():
            if bound.column == axis.name:
                sides[-1 - bound.is_lower] = float(axis.scaled(np.array(bound.value)))
    return {"axes": axes, "rule": sides if selection and selection.bounds and sides else None}


def pack(
    view: Analysis,
    drawing: Drawing,
    selection: Selection | None,
    known: str,
    extra: dict[str, Any],
    rings: np.ndarray | None = None,
) -> bytes:
    """`known` is the stamp of the page's points. `rings` overrules which positions are circled."""
    review, projection, look = view.review, view.projection, drawing.look
    held, history = review.rows, review.history
    chosen = selection.chosen[held.start : held.stop] if selection else None
    flagged = int(review.flagged().sum()) if rings is None else len(rings)
    rings = review.ranking.top(min(flagged, MAX_RINGS)) if rings is None else rings
    answered, signs = review.answered
    marks = np.concatenate([rings, answered])
    kinds = np.concatenate([np.full(len(rings), RING), signs + 1])
    opacity = np.ones(len(marks)) if chosen is None else np.where(chosen[marks], 1, 2 * _FAINT)
    body = _packed(marks + held.start, drawing.places(marks), kinds, opacity)
    taught = look.colour in ("score", "label") and history.key
    zoom = len(held) > MAX_POINTS and look.box
    stamp = str(hash(str((view.version, look.colour, look.axes, look.selection, taught, zoom))))
    centroids = np.column_stack([projection.centroids, projection.centroid_colours]).tolist()
    header: dict[str, Any] = extra | _guides(drawing, selection) | {
        "version": view.version,
        "stamp": stamp,
        "marks": len(marks),
        "points": None,
        "held": len(held),
        "flagged": flagged,
        "rings": len(rings),
        "variance": projection.variance_shown,
        "flat": projection.flat,
        "centroids": centroids if look.colour == "cluster" and not look.axes else [],
    }  # fmt: skip
    if known != stamp:
        header["points"], points = _points(view, drawing, chosen)
        body += points
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    return len(text).to_bytes(4, "little") + text + body


def frame(
    session: Session, version: int, stamp: str = "", look: Any = None, row: int | None = None
) -> bytes:
    """The map, and the place of `row` on it. While rows flow, this waits for a newer `version`."""

    def is_due() -> bool:
        player = session.player
        return not (player and player.playing) or player.analysis.version != version

    with session.changed:
        session.changed.wait_for(is_due, PATIENCE)
        with session.current() as scene:
            player, settings = session.player, session.settings
            wanted = Look.parse({} if look is None else look, len(scene.table.names))
            drawing = Drawing(scene, wanted, session.facet(Scales))
            basis = scene.view.review.basis
            extra = {
                # The card on screen is swapped when this changes, so a mere restart must keep it.
                "view": str((settings.model, settings.strategy, player and scene.view.id)),
                "replay": player and player.describe(),
                "total": len(scene.table),
                "basis": basis and ("taught" if basis.history.steps else "clean"),
                "current": drawing.where(row),
            }
            selection = session.facet(Selections).get(wanted.selection)
            return pack(scene.view, drawing, selection, stamp, extra)
