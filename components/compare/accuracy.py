"""The Accuracy and Agreement tabs of the Compare page."""

from typing import Any

from dash import html

from .. import charts
from ..charts import NEUTRAL, Json, axis, chart, figure, names_axis, text
from ..shell import attributes

_SHARE = {"range": [-0.01, 1.02], "tickformat": ".0%"}


def _curves(series: list[Json], x: tuple[str, str], y: tuple[str, str], steps: str) -> Json:
    traces = []
    for each in series:
        xs, ys = each["curve"][x[0]], each["curve"][y[0]]
        traces.append(
            {
                "x": [0, *xs],
                "y": [ys[0] if steps == "vh" else 0, *ys],
                "mode": "lines",
                "name": text(each["title"]),
                "line": charts.line(each["series"], shape=steps, width=1.8),
                "hovertemplate": "%{fullData.name}: %{y:.0%} at %{x:.0%}<extra></extra>",
            }
        )
    chance = [series[0]["curve"]["precision"][-1]] * 2 if steps == "vh" else [0, 1]
    dotted = {"color": NEUTRAL, "width": 1, "dash": "dot"}
    traces.append({"x": [0, 1], "y": chance, "mode": "lines", "line": dotted, "name": "Chance"})
    return figure(traces, xaxis=axis(x[1], **_SHARE), yaxis=axis(y[1], **_SHARE))


def _seeds(series: list[Json]) -> Json:
    traces = [
        {
            "x": [run.get("average_precision") for run in each["runs"]],
            "y": [at] * len(each["runs"]),
            "text": [f"Seed {run['seed']}" for run in each["runs"]],
            "mode": "lines+markers",
            "line": charts.line(each["series"], width=1),
            "marker": {"size": 8, "opacity": 0.8},
            "hovertemplate": "%{text}: %{x:.3f}<extra></extra>",
        }
        for at, each in enumerate(series)
    ]
    names = names_axis(each["title"] for each in series)
    return figure(traces, xaxis=axis("Average precision"), yaxis=names)


def _times(series: list[Json]) -> html.Section:
    def cell(seconds: float | None) -> html.Td:
        return html.Td("–" if seconds is None else f"{1000 * seconds:,.1f} ms")

    rows = [
        [
            html.Th(each["title"], scope="row"),
            cell(each["fit_seconds"]),
            cell(each["score_seconds"]),
        ]
        for each in series
    ]
    about = "To fit and rank the table, and to score 1,000 new rows."
    head = charts.heading("Speed", about, charts.csv_button("seeds", "Speed"))
    return html.Section(
        [*head, charts.table(["Detector", "Fit", "Score"], rows)], className="chart"
    )


def _heatmap(values: list[list[Any]], across: Json, down: Json, form: str) -> Json:
    trace = {
        "type": "heatmap",
        "z": values,
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, charts.colour(0, 0.04)], [1, charts.colour(0, 0.7)]],
        "texttemplate": f"%{{z:{form}}}",
        "textfont": {"color": "#1a1f2b", "size": 11},
        "showscale": False,
        "hoverinfo": "skip",
        "xgap": 2,
        "ygap": 2,
    }
    plain = {"showgrid": False, "fixedrange": True, "ticks": ""}
    return figure([trace], xaxis=across | plain | {"side": "top"}, yaxis=down | plain)


def _across(titles: list[str]) -> Json:
    return axis(tickvals=list(range(len(titles))), ticktext=titles, tickangle=0)


_KINDS = {
    "local": "Just outside<br>a cluster",
    "global": "Anywhere",
    "dependency": "Columns that<br>do not fit",
    "spike": "One wild<br>value",
    "burst": "A bunch<br>of eight",
}


def accuracy(view: Json) -> Any:
    series = view["series"]
    parts = []
    if measured := [each for each in series if each["curve"]]:
        recall = ("recall", "Anomalies found")
        precision = _curves(measured, recall, ("precision", "Flags that are right"), "vh")
        roc = _curves(measured, ("false_alarm_rate", "Normal rows flagged"), recall, "linear")
        height = 56 + 30 * len(measured)
        parts = [
            chart("Precision and recall", "Higher is better.", precision, 262, "curves"),
            chart("ROC", "Nearer the top left is better.", roc, 262, "curves"),
            chart("Spread over seeds", "Each dot is one run.", _seeds(measured), height, "seeds"),
        ]
        return html.Div([*parts, _times(series)], className="pair")
    if planted := [each for each in series if each["recovery_by_kind"]]:
        kinds = [kind for kind in _KINDS if kind in planted[0]["recovery_by_kind"]]
        shares = [[each["recovery_by_kind"].get(kind) for kind in kinds] for each in planted]
        names = names_axis(each["title"] for each in planted)
        drawn = _heatmap(shares, _across([_KINDS[kind] for kind in kinds]), names, ".0%")
        about = (
            "No column is a known label, so made-up anomalies were planted in a copy of the table. "
            "Favour a detector that finds the kind you expect."
        )
        height = 50 + 36 * len(planted)
        parts = [chart("Planted anomalies found, by kind", about, drawn, height, "leaderboard")]
    return [*parts, _times(series)]


def agreement(view: Json) -> Any:
    series, top = view["series"], view["top"]
    if len(series) < 2:
        return charts.empty("It takes two to agree", "Choose another detector to compare with.")
    letters = [chr(ord("A") + at) for at in range(len(series))]

    def matrix(key: str, form: str, titles: list[str]) -> Json:
        flat, size = [pair[key] for pair in view["pairs"]], len(series)
        values = [flat[at * size : (at + 1) * size] for at in range(size)]
        return _heatmap(values, _across(letters), names_axis(titles), form)

    titles = [f"{each['title']}  {letter}" for each, letter in zip(series, letters, strict=True)]
    height = 28 + 27 * len(series)
    matrices = [
        chart(f"Overlap of the top {top:,}", "The share of outliers that two have in common.",
              matrix("overlap", ".0%", titles), height, "agreement"),
        chart("Rank agreement", "Spearman’s correlation over all rows.",
              matrix("rank_correlation", ".2f", letters), height, "agreement"),
    ]  # fmt: skip
    rows = [
        [
            html.Th(_row_link(each["row"]), scope="row"),
            *(
                html.Td(f"{int(rank):,}", className="found" if rank <= top else "muted")
                for rank in each["ranks"].values()
            ),
        ]
        for each in view["disputed"]
    ]
    about = "Each detector’s rank; 1 is oddest. Answering these rows shows whom to believe."
    head = charts.heading(
        "Rows they disagree on most",
        about if rows else "They put the same rows on top.",
        charts.csv_button("disputed", "the disputed rows"),
    )
    disputed = charts.table(["", *(each["title"] for each in series)], rows, id="disputed")
    return [
        html.Div(matrices, className="pair uneven" if len(series) <= 7 else ""),
        html.Section([*head, disputed if rows else None], className="chart"),
    ]


def _row_link(row: int) -> html.A:
    # Relative to /review/<id>/compare.
    label = attributes(aria_label=f"Review row {row + 1:,}")
    return html.A(f"Row {row + 1:,}", href=f"./?row={row}", className="link", **label)
