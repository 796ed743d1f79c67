"""What an analyst's answers say about detectors, none of which has seen them.

The review asks about the rows that its own model finds odd, so those answers are no fair sample.
A blind round is: every row gets one random place in a queue, and each contender is judged on the
first few of its top rows in that queue. A row that several contenders share is asked once, and one
with an answer already keeps it; leaving those out would rob the review's model of its best rows.
The queue depends on the seed alone, so a round needs no storage and survives any restart.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import scipy  # It loads each of its parts when first used.

from ...labels import Label
from ..sweep import Sweep
from .intervals import auc_interval, share_interval

PER_ROUND = 8
"""Rows of each contender in one round."""
_KINDS = (Label.ANOMALY, Label.NORMAL)


def answered_figures(ranks: np.ndarray, answers: Mapping[int, Label]) -> dict[str, Any]:
    """Where `ranks` puts the confirmed anomalies and the false alarms."""
    odd, usual = (answered_ranks(ranks, answers, kind)[1] for kind in _KINDS)
    auc = low = high = None
    if len(odd) and len(usual):
        is_odd = np.arange(len(odd) + len(usual)) < len(odd)
        auc = Sweep(-np.append(odd, usual), is_odd).roc_auc
        low, high = auc_interval(auc, len(odd), len(usual))
    return {
        "anomaly_median_rank": float(np.median(odd)) if len(odd) else None,
        "false_alarm_median_rank": float(np.median(usual)) if len(usual) else None,
        "answers_auc": auc,
        "answers_auc_low": low,
        "answers_auc_high": high,
    }


def answered_ranks(
    ranks: np.ndarray, answers: Mapping[int, Label], label: Label
) -> tuple[np.ndarray, np.ndarray]:
    """The ranked rows that were answered with `label`, and their ranks."""
    rows = np.array([row for row, given in answers.items() if given is label], np.intp)
    rows = rows[~np.isnan(ranks[rows])]
    return rows, ranks[rows]


@dataclass(frozen=True, eq=False)
class BlindRounds:
    tops: Mapping[str, np.ndarray]
    answers: Mapping[int, Label]
    seed: int

    def _place(self, row: int) -> int:
        return int.from_bytes(blake2b(f"{self.seed} {row}".encode(), digest_size=8).digest())

    @cached_property
    def _queues(self) -> dict[str, list[int]]:
        return {name: sorted(top.tolist(), key=self._place) for name, top in self.tops.items()}

    @property
    def possible(self) -> int:
        return -(-max(map(len, self.tops.values()), default=0) // PER_ROUND)

    @cached_property
    def finished(self) -> int:
        """Rounds in which every row has an answer."""
        unanswered = (
            at
            for queue in self._queues.values()
            for at, row in enumerate(queue)
            if row not in self.answers
        )
        first = min(unanswered, default=None)
        return self.possible if first is None else first // PER_ROUND

    def waiting(self) -> list[int]:
        """The rows still to ask in the next round, in an order that gives no contender away."""
        end = (self.finished + 1) * PER_ROUND
        rows = {row for queue in self._queues.values() for row in queue[:end]}
        return sorted(rows - self.answers.keys(), key=lambda row: self._place(row) % 65_521)

    def _drawn(self, name: str, label: Label) -> set[int]:
        drawn = self._queues[name][: self.finished * PER_ROUND]
        return {row for row in drawn if self.answers[row] is label}

    def figures(self, name: str) -> dict[str, Any]:
        """The share of anomalies in a contender's top rows. Unsure answers are left out."""
        hits = len(self._drawn(name, Label.ANOMALY))
        tries = hits + len(self._drawn(name, Label.NORMAL))
        low, high = share_interval(hits, tries) if tries else (None, None)
        return {
            "blind_hits": hits,
            "blind_rows": tries,
            "blind_precision": hits / tries if tries else None,
            "blind_precision_low": low,
            "blind_precision_high": high,
        }

    def separates(self, better: str, worse: str) -> bool:
        """Whether the rows that two contenders do not share tell them apart.

        By Fisher's exact test, two-sided at 5%; or by counting, once all top rows are answered.
        """
        if self.finished == self.possible:
            first, second = (self.figures(name)["blind_precision"] for name in (better, worse))
            return first > second
        table = [
            [len(self._drawn(a, kind) - self._drawn(b, kind)) for kind in _KINDS]
            for a, b in ((better, worse), (worse, better))
        ]
        return bool(scipy.stats.fisher_exact(table).pvalue < 0.05)
