"""One small panel for each detector, on shared axes: the maps, and the scores over time."""

from typing import Any

from dash import html

from .. import charts
from ..charts import ANOMALY, NEUTRAL, Json, axis, caption, chart, figure, row_marks, text

_RING = {"symbol": "circle-open", "size": 9, "color": charts.colour(0), "line": {"width": 1.2}}
_KNOWN = {"symbol": "diamond", "size": 5, "color": ANOMALY}


def _legend(*entries: tuple[str, str]) -> html.Span:
    keys = [html.Span([html.I(className=f"key {kind}"), words]) for kind, words in entries if words]
    return html.Span(keys, className="keys")


def _anomaly_key(view: Json, present: Any) -> tuple[str, str]:
    words = "Known anomaly" if view["labelled"] else "You said anomaly"
    return "anomaly", words if present else ""


def _surface(each: Json, axes: list[list[float]]) -> list[Json]:
    grid = {"type": "contour", "x": axes[0], "y": axes[1], "showscale": False, "hoverinfo": "skip"}
    # Plotly paints each level over those below, so one faint colour deepens towards the middle.
    wash = charts.colour(0, 0.06)
    shading = {
        "z": each["usual"],
        "contours": {"start": 0.3, "end": 0.95, "size": 0.09, "showlines": False},
        "colorscale": [[0, charts.colour(0, 0)], [0.01, wash], [1, wash]],
    }
    boundary = {
        "z": each["beyond"],
        "contours": {"start": 0, "end": 0, "size": 1, "coloring": "none"},
        "line": {"color": charts.colour(0), "width": 1.6},
    }
    return [grid | shading, grid | boundary]


def maps(view: Json) -> Any:
    panels, axes, sample, known = view["maps"], view["axes"], view["sample"], view["anomalies"]
    across = len(panels) if len(panels) < 3 else 2 if len(panels) == 4 else 3
    down = -(-len(panels) // across)
    height = max(540, 260 * down)
    ranges = [[each[0], each[-1]] for each in axes or ()]
    for name in () if axes else "xy":
        seen = [
            at for points in (sample, known, *(p["top"] for p in panels)) for at in points[name]
        ]
        ranges.append([min(seen) - 0.1, max(seen) + 0.1])
    frame: Json = {"showgrid": False, "showline": True, "mirror": True, "automargin": False}
    frame |= {"linecolor": "#c3c9d5", "nticks": 5}
    data, titles = [], []
    layout: Json = {}
    for at, each in enumerate(panels):
        (row, column), n = divmod(at, across), at + 1 if at else ""
        left, top = column / across, 1 - row / down - 22 / height
        spans = [left, left + 1 / across - 0.012], [1 - (row + 1) / down + 6 / height, top]
        outer = at + across >= len(panels), column == 0
        for name, other, span, reach, ticks in zip("xy", "yx", spans, ranges, outer, strict=True):
            shared = {"matches": name} if at else {}
            placed = {"domain": span, "anchor": f"{other}{n}", "range": reach}
            labels = {"showticklabels": bool(axes) and ticks}
            layout[f"{name}axis{n}"] = axis() | frame | placed | labels | shared
        dots = {"size": 3.2, "color": NEUTRAL, "opacity": 0.6}
        traces = [
            *(_surface(each, axes) if "usual" in each else ()),
            {"mode": "markers", "x": sample["x"], "y": sample["y"], "marker": dots}
            | {"hoverinfo": "skip"},
            row_marks(**known, marker=_KNOWN),
            row_marks(**each["top"], marker=_RING),
        ]
        data += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in traces]
        titles.append(caption(f"<b>{text(each['title'])}</b>", left, top))
    circled = len(panels[0]["top"]["rows"])
    legend = _legend(
        ("ring", f"Its {circled:,} oddest"),
        _anomaly_key(view, known["rows"]),
        ("boundary", "Its boundary; deeper shading is more normal" if "usual" in panels[0] else ""),
    )
    about = "Across: {}. Up: {}. ".format(*view["names"]) if axes else "Nearby rows are alike. "
    if len(sample["rows"]) < view["rows"]:
        about += f"Grey is a sample of {len(sample['rows']):,} rows. "
    about += "Drag to zoom, double-click to reset, click a circle to review it."
    margin = {"l": 30 if axes else 1, "r": 0, "t": 0, "b": 16 if axes else 0}
    drawn = figure(data, annotations=titles, margin=margin, **layout)
    return chart("What each detector circles", [legend, about], drawn, height, "outliers")


def timeline(view: Json) -> Any:
    series, known = view["series"], view["anomalies"]
    height = max(470, 78 * len(series))
    rug = 26 / height if known else 0
    share = (1 - rug) / len(series)
    data, titles = [], []
    layout: Json = {"xaxis": axis("Row", anchor="free", position=0, showgrid=False)}
    steps = [row + 1 for row in view["steps"]]
    for at, each in enumerate(series):
        n, top = at + 1 if at else "", 1 - rug - at * share - 17 / height
        span = [max(1 - rug - (at + 1) * share, 0), top]
        layout[f"yaxis{n}"] = axis(domain=span, visible=False, fixedrange=True)
        cut = {"color": NEUTRAL, "width": 1, "dash": "dot"}
        lines = [
            {"x": steps, "y": each["peaks"], "line": charts.line(each["series"], width=1.2)},
            {"x": [steps[0], steps[-1]], "y": [each["cut"]] * 2, "line": cut},
        ]
        rows = each["rows"]
        traces = [trace | {"mode": "lines", "hoverinfo": "skip"} for trace in lines]
        traces.append(row_marks(rows, [r + 1 for r in rows], each["scores"], _RING | {"size": 6}))
        data += [trace | {"yaxis": f"y{n}"} for trace in traces]
        titles.append(caption(f"<b>{text(each['title'])}</b>", 0, top))
    if known:
        n = len(series) + 1
        layout[f"yaxis{n}"] = axis(domain=[1 - rug, 1], visible=False, fixedrange=True)
        places = [row + 1 for row in known], [0] * len(known)
        data.append(row_marks(known, *places, _KNOWN, yaxis=f"y{n}"))
    legend = _legend(("ring", f"Its {view['top']:,} oddest"), _anomaly_key(view, known))
    if view["mode"] == "stream":
        title, action = "One replay, side by side", None
        about = f"Each row is scored on arrival, by a model of up to {view['window']:,} before it."
    else:
        title = "Scores in file order"
        about = "These come from one fit. In a stream, a detector knows only the recent past."
        action = html.Button(
            "Replay as a stream", id={"type": "mode", "name": "stream", "in": "tab"},
            className="button",
        )  # fmt: skip
    drawn = figure(data, annotations=titles, **layout)
    return [chart(title, [legend, about], drawn, height, "outliers"), action]
