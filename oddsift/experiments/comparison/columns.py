"""The leaderboard's columns, worded and formatted once for the page and the terminal."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .result import Comparison


class Column(NamedTuple):
    key: str
    title: str
    meaning: str
    form: str
    ends: tuple[str, str] | None = None
    """Suffixes of the keys that hold its range."""

    def text(self, value: float | None) -> str:
        if value is None:
            return "–"
        if self.form == "time":
            return f"{value:,.1f} s" if value >= 0.9995 else f"{max(value * 1000, 1):.0f} ms"
        return format(value, self.form)

    def cell(self, row: dict[str, Any]) -> dict[str, Any]:
        value = row.get(self.key)
        low, high = (row.get(f"{self.key}_{end}") for end in self.ends or ("", ""))
        span = f"{self.text(low)}–{self.text(high)}" if self.text(low) != self.text(high) else ""
        return {"value": value, "text": self.text(value), "low": low, "high": high, "span": span}


_SEEDS, _INTERVAL = ("min", "max"), ("low", "high")


def columns(comparison: "Comparison") -> list[Column]:
    """The first is the one that orders the board."""
    top, basis = f"top {comparison.top:,}", comparison.basis
    precision = Column(
        "average_precision",
        "Avg. precision",
        "1 if every known anomaly ranks above every normal row. It rewards the top of the list.",
        ".3f",
        _SEEDS,
    )
    auc = Column(
        "roc_auc",
        "ROC AUC",
        "The chance that an anomaly ranks above a normal row; 0.5 is a coin toss.",
        ".3f",
        _SEEDS,
    )
    hits = Column("hits", f"In {top}", f"Known anomalies among its {top} rows.", ",.0f", _SEEDS)
    blind = Column(
        "blind_precision",
        "Blind round",
        f"The share of its {top} that you would call anomalies, with a 95% interval.",
        ".0%",
        _INTERVAL,
    )
    recovery = Column(
        "recovery",
        "Planted found",
        "The share of made-up anomalies, planted in a copy of the table, that reach its oddest 5%.",
        ".0%",
        _SEEDS,
    )
    answers = Column(
        "answers_auc",
        "Your answers",
        "The chance that an anomaly you confirmed ranks above a false alarm, with a 95% interval. "
        "One model chose those rows, so this is no fair test.",
        ".2f",
        _INTERVAL,
    )
    stability = Column(
        "stability", "Stability", f"The share of its {top} that another seed keeps.", ".0%"
    )
    meaning = (
        "Time to fit and to score every row."
        if comparison.plan.mode != "stream"
        else "Time to replay every row."
    )
    fit = Column("fit_seconds", "Time", meaning, "time")
    score = Column("score_seconds", "New rows", "Time to score 1,000 further rows.", "time")
    by_basis: dict[str, list[Column]] = {
        "labels": [precision, auc, hits],
        "blind": [blind, recovery, stability],
        "planted": [recovery, answers, stability],
        "none": [],
    }
    shown = [*by_basis[basis], fit, score]
    rows = comparison.rows
    return shown[:1] + [c for c in shown[1:] if any(row.get(c.key) is not None for row in rows)]


def as_text(comparison: "Comparison") -> str:
    shown = columns(comparison)
    lines = [["", "Detector", *(column.title for column in shown)]]
    for row in comparison.board:
        cells = (column.cell(row) for column in shown)
        texts = [c["text"] + (f" ({c['span']})" if c["span"] else "") for c in cells]
        lines.append([str(row["place"] or ""), row["detector"], *texts])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    failures = [f"{r['detector']} failed: {r['error']}" for r in comparison.rows if r["error"]]
    return "\n".join(table + failures)
