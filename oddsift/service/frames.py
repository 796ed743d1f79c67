"""What the map draws, packed for the canvas.

A frame is the length of a JSON header (uint32), the header padded to 4 bytes, then two lists: the
marks, and the points unless the page has them already. A list of n is n uint32 rows, 2n float32
coordinates and n uint8 kinds, padded to 4 bytes. All are little-endian.
"""

import json
from typing import Any

import numpy as np

from .analysis import Analysis
from .session import PATIENCE, Session

MAX_POINTS = 200_000
MAX_RINGS = 2_000
RING = 3
"""The kind of a circled row. A labelled row's is its `Label.sign` + 1; a point's is its colour."""


def _packed(analysis: Analysis, positions: np.ndarray, kinds: np.ndarray) -> bytes:
    return b"".join(
        [
            (positions + analysis.review.rows.start).astype("<u4").tobytes(),
            analysis.projection.drawn(positions).astype("<f4").tobytes(),
            kinds.astype("u1").tobytes(),
            bytes(-len(kinds) % 4),
        ]
    )


def pack(analysis: Analysis, known_version: int, extra: dict[str, Any]) -> bytes:
    review, projection = analysis.review, analysis.projection
    held, history = review.rows, review.history
    flagged = int(review.flagged().sum())
    rings = review.ranking.top(min(flagged, MAX_RINGS))
    rows, signs = history.rows[history.latest], history.signs[history.latest]
    shown = (rows >= held.start) & (rows < held.stop)
    marks = np.concatenate([rings, rows[shown] - held.start])
    body = _packed(analysis, marks, np.concatenate([np.full(len(rings), RING), signs[shown] + 1]))
    header = extra | {
        "version": analysis.version,
        "marks": len(marks),
        "points": None,
        "held": len(held),
        "flagged": flagged,
        "rings": len(rings),
        "variance": projection.variance_shown,
        "flat": projection.flat,
        "centroids": np.column_stack([projection.centroids, projection.centroid_colours]).tolist(),
    }
    if known_version != analysis.version:
        positions = np.linspace(0, len(held) - 1, min(len(held), MAX_POINTS)).round().astype(int)
        header["points"] = len(positions)
        body += _packed(analysis, positions, projection.colours[positions])
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    return len(text).to_bytes(4, "little") + text + body


def frame(session: Session, version: int) -> bytes:
    """The map. While a replay plays, this waits for a newer one than `version`."""

    def is_due() -> bool:
        player = session.player
        return not (player and player.playing) or player.analysis.version != version

    with session.changed:
        session.changed.wait_for(is_due, PATIENCE)
        with session.current() as scene:
            player, settings = session.player, session.settings
            extra = {
                # The card on screen is swapped when this changes, so a mere restart must keep it.
                "view": str((settings.model, settings.strategy, player and scene.view.id)),
                "replay": player and player.describe(),
                "total": len(scene.table),
                "clean": bool(settings.clean and not player),
            }
            return pack(scene.view, version, extra)
