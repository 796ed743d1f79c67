"""The drawer's charts: scores over time, and what the learner works with."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from dash import dcc, html

from . import charts
from .shell import nothing

_FEWEST_ANSWERS = 3


def _graph(graph_id: str, traces: list[charts.Json], **layout: Any) -> dcc.Graph:
    figure = charts.figure(traces, **layout)
    return dcc.Graph(id=graph_id, figure=figure, config=charts.PLOTLY_CONFIG, responsive=True)


def _height(level: float) -> float:
    """Linear up to the cut-off, then ever tighter, so that one wild row flattens nothing."""
    return level if level <= 1 else 3 - 2 / level**0.5


_LEVELS = (1, 2, 10, 100)
_TICKS: Any = {"tickvals": list(map(_height, _LEVELS)), "ticktext": [f"{at}×" for at in _LEVELS]}


def timeline(found: dict[str, Any], selection: str | None) -> dcc.Graph:
    # Plotly takes dates as milliseconds.
    unit = 1000 if found["dated"] else 1

    def trace(name: str, mode: str, **marker: Any) -> dict[str, Any]:
        rows = found[name]
        return {
            "x": [unit * time for time in rows["times"]],
            "y": list(map(_height, rows["levels"])),
            "customdata": [row + 1 for row in rows["rows"]],
            "hovertemplate": "Row %{customdata:,}<br>%{x}<extra></extra>",
            "uid": name,
            "mode": mode,
            "marker": marker,
            "line": {"width": 1, "color": charts.NORMAL},
            "unselected": {"marker": {"opacity": 1}},
        }

    level = _height(1)
    cut_off = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
    title = f"{found['title']} · drag to select, click a peak to see its row"
    return _graph(
        "peaks",
        [
            trace("all", "lines"),
            trace("selected", "markers", size=5, color=charts.colour(0)),
            trace("anomalies", "markers", size=9, symbol="diamond", color=charts.ANOMALY),
        ],
        xaxis=charts.axis(title, type="date" if found["dated"] else "linear"),
        yaxis=charts.axis("Oddness", fixedrange=True, **_TICKS),
        shapes=[cut_off | {"line": {"dash": "dot", "width": 1, "color": charts.ANOMALY}}],
        dragmode="select",
        selectdirection="h",
        # The outline of a drag must not outlast the selection that it made.
        uirevision=selection or "none",
    )


def span_of(ends: list[Any]) -> list[float]:
    """Plotly's range of a selection, in the timeline's own unit."""
    return sorted(
        datetime.fromisoformat(end).replace(tzinfo=UTC).timestamp() if isinstance(end, str) else end
        for end in ends
    )


def _angles(angles: dict[str, Any]) -> html.Div:
    edges, classes = angles["edges"], angles["answers"]
    middles = [(low + high) / 2 for low, high in pairwise(edges)]
    colours = {"unlabelled": charts.NEUTRAL, "normal": charts.NORMAL, "anomaly": charts.ANOMALY}
    traces = [
        {
            "type": "bar",
            "x": middles,
            "y": [count / max(*classes[name]["counts"], 1) for count in classes[name]["counts"]],
            "marker": {"color": colour, "opacity": 0.6},
            "customdata": classes[name]["counts"],
            "hovertemplate": f"%{{customdata:,}} {name}<extra></extra>",
        }
        for name, colour in colours.items()
    ]
    # The rows asked about are all ones that the detector finds odd, so only they compare fairly.
    odd, usual = (classes[name] for name in ("anomaly", "normal"))
    if min(sum(odd["counts"]), sum(usual["counts"])) < _FEWEST_ANSWERS:
        verdict = "After a few answers of each kind, this shows whether the detector parts them."
    elif odd["mean"] < usual["mean"]:
        verdict = "Your anomalies (orange) lie left of your normal rows (blue), as they should."
    else:
        verdict = "Your anomalies (orange) do not lie left of your normal rows (blue). Try Compare."
    chart = _graph(
        "angles",
        traces,
        barmode="overlay",
        xaxis=charts.axis("Angle between a row’s member scores and equal weights, degrees"),
        yaxis={"visible": False},
    )
    return html.Div([html.P(verdict, className="muted"), chart], className="captioned")


def _trust(trust: dict[str, Any]) -> html.Div:
    lines = [
        html.Li(
            [
                html.Strong(member["name"]),
                f" · most trusted for {member['share']:.0%} of rows",
                ", this one too" if at in trust["most_trusted"] else "",
                *(html.Small(" and ".join(rule), className="muted") for rule in member["rules"]),
            ]
        )
        for at, member in sorted(enumerate(trust["members"]), key=lambda pair: -pair[1]["share"])
    ]
    waiting = html.P("All members are trusted alike until the first answer.", className="muted")
    return html.Div(
        [html.H2("Who is trusted where"), html.Ul(lines) if trust["learnt"] else waiting]
    )


def model(found: dict[str, Any]) -> Any:
    if found["angles"] is None:
        return nothing("There is no model yet.")
    parts = [_angles(found["angles"]), found["trust"] and _trust(found["trust"])]
    return html.Div(parts, className="side-by-side")
