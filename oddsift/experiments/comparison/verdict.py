"""A comparison in plain words, claiming no more than its evidence bears."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from ...labels import Label
from ...tables.wording import counted

if TYPE_CHECKING:
    from .result import Comparison


class Verdict(NamedTuple):
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


def verdict(comparison: "Comparison") -> Verdict:
    rows = {row["detector"]: row for row in comparison.rows}
    if all(row["error"] for row in rows.values()) and not comparison.ranked:
        return Verdict("No detector could rank this table.", "")
    if not comparison.close:
        if comparison.ranked and (
            comparison.basis == "none" or comparison.done == comparison.total
        ):
            return Verdict(
                "There is nothing to measure the detectors against.",
                "Known labels or a blind round would say which is best.",
            )
        return Verdict("No result yet.", "")
    leader, *rivals = (rows[name] for name in comparison.close)
    say = {"labels": _by_labels, "blind": _by_blind_round, "planted": _by_planting}
    does, detail = say[comparison.basis](comparison, leader, rivals)
    if sum(bool(row["place"]) for row in rows.values()) == 1:
        does = "is the only detector measured"
    elif not does:
        return Verdict("None of their top rows was an anomaly.", detail)
    elif tied := [row["title"] for row in rivals if row["place"] == 1]:
        others = tied[0] if len(tied) == 1 else f"{len(tied)} others"
        return Verdict(f"{leader['title']} and {others} share the lead.", detail)
    so_far = " so far" if any(not (r["place"] or r["error"]) for r in rows.values()) else ""
    return Verdict(f"{leader['title']} {does}{so_far}.", detail)


def _too_close(rivals: list[dict[str, Any]]) -> str:
    titles = [row["title"] for row in rivals if row["place"] > 1]
    whom = " and ".join(titles) if len(titles) < 3 else f"{len(titles)} of the others"
    return f" Its lead over {whom} could be chance." if titles else ""


def _by_labels(
    comparison: "Comparison", leader: dict[str, Any], rivals: list[dict[str, Any]]
) -> tuple[str, str]:
    signs = comparison.subject.signs[comparison.standings[leader["detector"]].ranks > 0]
    anomalies, known = int((signs > 0).sum()), int((signs != 0).sum())
    top = min(comparison.top, known)
    detail = (
        f"The top {top:,} of {leader['title']} hold {leader['hits']:,.0f} of the {anomalies:,} "
        f"known anomalies; a random order would have {top * anomalies / known:,.1f} there."
    )
    if leader["roc_auc"] < 0.6 and leader["average_precision"] < 1.5 * anomalies / known:
        return "leads, but is hardly better than chance", detail + _too_close(rivals)
    does = "leads, but not clearly" if rivals else "ranks the known anomalies best"
    return does, detail + _too_close(rivals)


def _by_blind_round(
    comparison: "Comparison", leader: dict[str, Any], rivals: list[dict[str, Any]]
) -> tuple[str, str]:
    blind = comparison.blind
    assert blind
    more = " Another round would sharpen this." if blind.finished < blind.possible else ""
    if not leader["blind_hits"]:
        return "", "The blind round cannot tell the detectors apart yet." + more
    detail = (
        f"Of {counted(leader['blind_rows'], 'row')} drawn from the top {comparison.top:,} of "
        f"{leader['title']}, you confirmed {leader['blind_hits']:,}.{_too_close(rivals)}"
    )
    return ("leads the blind round", detail + more) if rivals else ("wins the blind round", detail)


def _by_planting(
    comparison: "Comparison", leader: dict[str, Any], rivals: list[dict[str, Any]]
) -> tuple[str, str]:
    detail = (
        "With no known labels, made-up anomalies were planted among your rows. That is weak "
        "evidence, since real ones often look different."
    )
    counts = Counter(comparison.answers.values())
    if counts[Label.ANOMALY] + counts[Label.NORMAL]:
        detail += " So are your answers: one model chose which rows you saw."
    does = "has a slight lead on" if rivals else "finds the most"
    return f"{does} planted anomalies", detail + " A short blind round is a fair test."
