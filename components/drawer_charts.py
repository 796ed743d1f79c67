"""The drawer's charts: scores over time, and what the learner works with."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from dash import dcc, html

from . import charts
from .shell import nothing


def _graph(graph_id: str, traces: list[charts.Json], **layout: Any) -> dcc.Graph:
    figure = charts.figure(traces, **layout)
    return dcc.Graph(id=graph_id, figure=figure, config=charts.PLOTLY_CONFIG, responsive=True)


def timeline(found: dict[str, Any], selection: str | None) -> dcc.Graph:
    # Plotly takes dates as milliseconds.
    unit = 1000 if found["dated"] else 1

    def trace(name: str, mode: str, **marker: Any) -> dict[str, Any]:
        rows = found[name]
        return {
            "x": [unit * time for time in rows["times"]],
            "y": rows["scores"],
            "customdata": [row + 1 for row in rows["rows"]],
            "hovertemplate": "Row %{customdata:,}<br>%{x}<extra></extra>",
            "uid": name,
            "mode": mode,
            "marker": marker,
            "line": {"width": 1, "color": charts.NORMAL},
            "unselected": {"marker": {"opacity": 1}},
        }

    level = found["threshold"]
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
        yaxis=charts.axis("Highest score", fixedrange=True),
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
            "marker": {"color": colour, "opacity": 0.75},
            "customdata": classes[name]["counts"],
            "hovertemplate": f"%{{customdata:,}} {name}<extra></extra>",
        }
        for name, colour in colours.items()
    ]
    odd, usual = classes["anomaly"]["mean"], classes["unlabelled"]["mean"]
    if odd is None or usual is None:
        verdict = "Once you confirm anomalies, this shows whether the detector saw them coming."
    elif odd < usual:
        verdict = "Your anomalies (orange) lie to the left: the detector suits them."
    else:
        verdict = "Your anomalies (orange) do not lie to the left: try another detector."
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
