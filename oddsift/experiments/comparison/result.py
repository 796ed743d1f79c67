"""A comparison as far as it has come: the leaderboard, and how the contenders agree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ...labels import Label
from .answers import BlindRounds, answered_figures
from .columns import as_text
from .intervals import margin_of_difference
from .plan import Plan
from .standing import Standing, overlap
from .subject import Subject
from .verdict import Verdict, verdict

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {"labels": "average_precision", "blind": "blind_precision", "planted": "recovery"}
"""The figure that orders the board, for each kind of evidence."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """It never changes: each finished run makes a new one."""

    subject: Subject
    plan: Plan
    standings: Mapping[str, Standing]
    done: int = 0
    total: int = 0
    """Runs finished, and runs in all."""
    answers: Mapping[int, Label] = field(default_factory=dict)

    @property
    def top(self) -> int:
        """How many of its oddest rows count as a detector's outliers."""
        return self.plan.top_of(len(self.subject.table))

    @cached_property
    def ranked(self) -> dict[str, Standing]:
        """The contenders that have scores."""
        return {name: each for name, each in self.standings.items() if each.scores is not None}

    @cached_property
    def blind(self) -> BlindRounds | None:
        """None until every contender has had its first run, since all of them shape the draw."""
        waiting = any(each.scores is None and not each.error for each in self.standings.values())
        if waiting or not self.ranked:
            return None
        tops = {name: each.tops[0] for name, each in self.ranked.items()}
        return BlindRounds(tops, self.answers, self.plan.seed)

    @cached_property
    def basis(self) -> str:
        """The best evidence there is: `labels`, `blind`, `planted` or `none`."""
        if any(each.curve for each in self.ranked.values()):
            return "labels"
        if self.subject.labelled and not self.ranked:
            return "labels"
        if self.answers and self.blind and self.blind.finished:
            return "blind"
        return "planted" if self.plan.mode == "outlier" and self.subject.plantable else "none"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Each detector's figures, in the order given. A figure that does not apply is None."""
        rows = []
        for name, standing in self.standings.items():
            row: dict[str, Any] = {"detector": name, "title": standing.contender.title}
            row |= {"place": None, "mode": self.plan.mode, "top": self.top, "error": standing.error}
            row |= standing.figures()
            if self.answers and name in self.ranked:
                row |= answered_figures(standing.ranks, self.answers)
                row |= self.blind.figures(name) if self.blind else {}
            rows.append(row)
        measure = MEASURES.get(self.basis, "")
        measured: list[dict[str, Any]] = [row for row in rows if row.get(measure) is not None]
        for each in measured:
            each["place"] = 1 + sum(other[measure] > each[measure] for other in measured)
        return rows

    @property
    def board(self) -> list[dict[str, Any]]:
        """`rows`, best first."""
        return sorted(self.rows, key=lambda row: (row["place"] or np.inf, bool(row["error"])))

    @cached_property
    def close(self) -> list[str]:
        """The leader, then the detectors that the evidence cannot tell from it."""
        placed = [row for row in self.board if row["place"]]
        rest = [row for row in placed[1:] if not self._behind(row, placed[0])]
        return [row["detector"] for row in placed[:1] + rest]

    def _behind(self, row: dict[str, Any], leader: dict[str, Any]) -> bool:
        names, measure = (leader["detector"], row["detector"]), MEASURES[self.basis]
        if self.basis == "blind":
            return bool(self.blind and self.blind.separates(*names))
        if row[f"{measure}_max"] >= leader[f"{measure}_min"]:
            return False
        if self.basis == "planted":
            return True
        margin = margin_of_difference(*(self.standings[name].jackknife for name in names))
        return leader[measure] - row[measure] > margin

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self)

    def scores(self, detector: str) -> np.ndarray:
        """The first seed's score of each row: NaN if it was fitted on, or in a stream's warm-up."""
        standing = self.standings.get(detector)
        if standing is None or standing.scores is None:
            cause = standing.error if standing else "It was not compared."
            raise InputError(f"There are no scores of {detector!r}. {cause}")
        return standing.scores.copy()

    def curves(self) -> list[dict[str, Any]]:
        """Up to 300 points of each detector's ROC and precision-recall curves."""
        return [
            {"detector": name} | dict(zip(standing.curve, point, strict=True))
            for name, standing in self.ranked.items()
            if standing.curve
            for point in zip(*standing.curve.values(), strict=True)
        ]

    def agreement(self) -> list[dict[str, Any]]:
        """For each pair: the `overlap` of their top rows, and Spearman's `rank_correlation`."""
        if not self.ranked:
            return []
        ranks = np.array([each.ranks for each in self.ranked.values()])
        # A detector that gives every row one score correlates with nothing.
        with np.errstate(invalid="ignore", divide="ignore"):
            rho = np.atleast_2d(np.corrcoef(ranks[:, ~np.isnan(ranks).any(axis=0)]))
        return [
            {
                "detector": name,
                "other": other,
                "overlap": overlap(first.tops[0], second.tops[0]),
                "rank_correlation": None if np.isnan(rho[a, b]) else float(rho[a, b]),
            }
            for a, (name, first) in enumerate(self.ranked.items())
            for b, (other, second) in enumerate(self.ranked.items())
        ]

    def disputed(self, count: int = 20) -> list[dict[str, Any]]:
        """Top rows of one detector that others rank low, by the spread of their log ranks."""
        if len(self.ranked) < 2:
            return []
        rows = np.unique(np.concatenate([each.tops[0] for each in self.ranked.values()]))
        ranks = np.array([each.ranks[rows] for each in self.ranked.values()])
        # Places within the top are no dispute: all of them say that the row is an outlier.
        spread = np.log(np.maximum(ranks, self.top)).std(axis=0)
        order = np.argsort(-spread, kind="stable")[:count]
        return [
            {
                "row": int(rows[at]),
                "ranks": dict(zip(self.ranked, ranks[:, at].tolist(), strict=True)),
            }
            for at in order[spread[order] > 1e-9]
        ]

    def to_pandas(self) -> "pd.DataFrame":
        """The board, indexed by detector, without the columns that do not apply."""
        import pandas as pd

        frame = pd.DataFrame(map(flat, self.board)).set_index("detector")
        return frame.dropna(axis=1, how="all")

    def __repr__(self) -> str:
        return f"{self.verdict}\n\n{as_text(self)}"


def flat(row: dict[str, Any]) -> dict[str, Any]:
    """A row of the board with one value to a cell."""
    kinds = {f"recovery_{kind}": share for kind, share in row["recovery_by_kind"].items()}
    return {key: value for key, value in row.items() if not isinstance(value, list | dict)} | kinds
