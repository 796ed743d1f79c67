"""What one contender's runs have shown so far. Only its first seed's scores are kept."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from ...strategies.base import best_first
from ..sweep import Sweep
from .plan import PLANTED, Contender, Task
from .planting import recovery
from .runs import Run


@dataclass(frozen=True, eq=False)
class Standing:
    contender: Contender
    error: str | None = None
    scores: np.ndarray | None = None
    ranks: np.ndarray = field(default_factory=lambda: np.empty(0))
    surface: np.ndarray | None = None
    curve: dict[str, list[float]] | None = None
    jackknife: np.ndarray = field(default_factory=lambda: np.empty(0))
    tops: tuple[np.ndarray, ...] = ()
    """Each seed's oddest rows, oddest first."""
    runs: tuple[dict[str, Any], ...] = ()
    """Each seed's figures."""
    planted: tuple[dict[str, float], ...] = ()

    def after(self, task: Task, run: Run, signs: np.ndarray, top: int) -> "Standing":
        """This standing with one more run. `signs` are the known labels, as in `Subject`."""
        if "error" in run.facts:
            return replace(self, error=run.facts["error"])
        scores = run.arrays["scores"]
        if task.mode == PLANTED:
            found = recovery(scores, run.arrays["kinds"])
            return replace(self, planted=(*self.planted, found)) if found else self
        judged = ~np.isnan(scores)
        oddest = best_first(np.where(judged, scores, -np.inf), min(top, int(judged.sum())))
        figures = {"seed": task.seed} | run.facts
        known = judged & (signs != 0)
        sweep = Sweep(scores[known], signs[known] > 0)
        if measured := 0 < sweep.odd.sum() < len(sweep.odd):
            figures |= {
                "roc_auc": sweep.roc_auc,
                "average_precision": sweep.average_precision,
                "hits": sweep.hits(top),
            }
        grown = replace(self, tops=(*self.tops, oddest), runs=(*self.runs, figures))
        if self.runs:
            return grown
        if measured:
            grown = replace(grown, curve=sweep.curve(), jackknife=sweep.jackknife())
        return replace(
            grown,
            scores=scores,
            ranks=mid_ranks(scores),
            surface=run.arrays.get("surface"),
        )

    def repeated(self, seed: int) -> "Standing":
        """This standing with one more seed, for a contender that no seed changes."""
        again = self.runs[0] | {"seed": seed}
        return replace(self, tops=(*self.tops, self.tops[0]), runs=(*self.runs, again))

    def figures(self) -> dict[str, Any]:
        """The first seed's figures, which `oddsift score` reproduces, and their spread."""
        figures: dict[str, Any] = {}
        for name in ("roc_auc", "average_precision", "hits"):
            values = [run[name] for run in self.runs if name in run]
            figures[name] = values[0] if values else None
            for word, summary in (("mean", np.mean), ("min", np.min), ("max", np.max)):
                figures[f"{name}_{word}"] = float(summary(values)) if values else None
        for name in ("fit_seconds", "score_seconds"):
            figures[name] = min((run[name] for run in self.runs if name in run), default=None)
        shared = [overlap(*pair) for pair in combinations(self.tops, 2)]
        figures["stability"] = float(np.mean(shared)) if shared else None
        found = [run["all"] for run in self.planted]
        kinds = dict.fromkeys(kind for run in self.planted for kind in run if kind != "all")
        return figures | {
            "recovery": float(np.mean(found)) if found else None,
            "recovery_min": min(found, default=None),
            "recovery_max": max(found, default=None),
            "recovery_by_kind": {
                kind: float(np.mean([run[kind] for run in self.planted if kind in run]))
                for kind in kinds
            },
            "runs": list(self.runs),
        }


def mid_ranks(scores: np.ndarray) -> np.ndarray:
    """1 is oddest, tied rows share the mean of their places, and NaN stays NaN."""
    order = np.argsort(-scores)[: np.count_nonzero(~np.isnan(scores))]
    ordered = scores[order]
    ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(ordered))
    sizes = np.diff(ends, prepend=0)
    ranks = np.full(len(scores), np.nan)
    ranks[order] = np.repeat(ends - (sizes - 1) / 2, sizes)
    return ranks


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The share of one list of top rows that is in another."""
    return float(np.isin(first, second).mean())
