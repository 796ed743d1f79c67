"""The Learning tab: how fast each learner and strategy finds anomalies for a simulated analyst."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from oddsift.catalog import CATALOG, Kind
from oddsift.service.workspace import Workspace

from .. import charts, importing
from ..charts import NEUTRAL, Json, axis, chart, figure, text
from ..controls import REVIEW, switch_to
from ..shell import again, attributes, clicked, count, options_of, upload_button
from . import progress

_CHOICES = ("learners", "strategies", "labels", "seeds")
_MEASURES = {"auc": "ROC AUC", "matthews_corr": "MCC"}
_GREY = 6
"""The series whose colour is `NEUTRAL`, which the baseline takes."""


def layout() -> html.Div:
    def several(kind: Kind, name: str) -> dcc.Dropdown:
        options = options_of({each.name: each.title for each in CATALOG[kind].values()})
        return dcc.Dropdown(options, [], id=f"simulate-{name}", multi=True, clearable=False)

    controls = {
        "Learners": several("learner", "learners"),
        "Strategies": several("strategy", "strategies"),
        "Answers": dcc.Input("", id="simulate-labels"),
        "Seeds": dcc.Input("", id="simulate-seeds"),
    }
    form = [
        *(html.Label([html.Small(title, className="muted"), c]) for title, c in controls.items()),
        html.Button("Simulate", id="simulate", className="button primary"),
        upload_button("Open a file", "results-upload", title="Results of oddsift simulate"),
    ]
    cancel = html.Button("Cancel", id="cancel-simulation", className="button small")
    parts = [
        html.Div(form, id="simulation-form"),
        progress.layout("simulation", cancel),
        html.Div(id="curves"),
        dcc.Store(id="simulation-poll"),
    ]
    return html.Div(
        parts, id="learning", className="view", hidden=True, **attributes(data_view="learning")
    )


def _series(lines: list[Json]) -> list[int]:
    others = (at for at in range(2 * len(lines) + 2) if at != _GREY)
    return [_GREY if line["baseline"] else next(others) for line in lines]


def _curves(lines: list[Json], measure: str, title: str) -> Json:
    traces: list[Json] = []
    for line, series in zip(lines, _series(lines), strict=True):
        if band := line["curves"].get(measure):
            x = band["labels"]
            edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
            fill = {"fill": "toself", "fillcolor": charts.colour(series, 0.16)}
            stroke = {"color": NEUTRAL, "dash": "dot"} if line["baseline"] else charts.line(series)
            traces += [
                {"x": x + x[::-1], "y": band["max"] + band["min"][::-1]} | edge | fill,
                {"x": x, "y": band["mean"], "mode": "lines", "line": stroke}
                | {"name": text(line["title"])}
                | {"hovertemplate": "%{fullData.name}: %{y:.3~f} after %{x}<extra></extra>"},
            ]
    return figure(traces, xaxis=axis("Answers"), yaxis=axis(title))


def _summary_row(line: Json, series: int, shown: Json) -> list[Any]:
    def figures(measure: str) -> html.Td:
        if (band := line["curves"].get(measure)) is None:
            return html.Td("–")
        if measure != "finds":
            start = html.Span(f"{band['mean'][0]:.2f} → ", className="muted")
            return html.Td([start, f"{band['mean'][-1]:.2f}"])
        low, high = band["min"][-1], band["max"][-1]
        span = html.Small(f" {low:,.0f}–{high:,.0f}" if low < high else "", className="muted")
        return html.Td([html.Strong(f"{band['mean'][-1]:,.1f}"), span])

    names = {kind: line[kind] for kind in CATALOG}
    action: Any = html.Button(
        "Use this one",
        id={"type": "adopt-learner", "line": series} | names,
        className="button small",
        **attributes(aria_description=line["title"]),
    )
    if shown["file"] or names == shown["in_use"]:
        action = None if shown["file"] else html.Span("In use", className="chip")
    title = html.Th(html.Div([charts.swatch(series), line["title"]]), scope="row")
    return [title, *map(figures, ("finds", *_MEASURES)), html.Td(action)]


def _results(shown: Json) -> list[Any]:
    if shown["job"] is None:
        about = (
            "A simulated analyst answers from the known labels, so you can see which learner and "
            "strategy would find the most anomalies for your effort."
        )
        if not shown["labelled"]:
            about += " This table has none; you can still open results of oddsift simulate."
        return [charts.empty("How much do answers help?", about)]
    lines = shown["lines"]
    failures = [*shown["failures"], *(f"{x['title']}: {x['error']}" for x in lines if x["error"])]
    problems = [html.P(failure, className="problem") for failure in failures]
    if not lines:
        return problems

    def drawn(measure: str, title: str, about: str, label: str, height: int) -> Any:
        if any(measure in line["curves"] for line in lines):
            numbers = charts.csv_button("learning", title)
            return chart(title, about, _curves(lines, measure, label), height, numbers)
        return None

    seeds = count(max(line["seeds"] for line in lines), "seed")
    fair = all(line["held_out"] for line in lines)
    where = "On held-out rows." if fair else "Flattering: it counts rows that were answered."
    found = drawn("finds", "Anomalies found", f"Bands span {seeds}.", "", 336)
    quality = [drawn(key, title, where, "", 146) for key, title in _MEASURES.items()]
    rows = [_summary_row(*each, shown) for each in zip(lines, _series(lines), strict=True)]
    source = f"From {shown['file']}" if shown["file"] else "Summary"
    head = charts.heading(source, "", charts.csv_button("summary", "the summary"))
    summary = charts.table(
        ["Learner and strategy", "Found", *_MEASURES.values(), ""], rows, id="summary"
    )
    return [
        *problems,
        html.Div([found, html.Div(quality)], className="pair"),
        html.Section([*head, summary], className="chart"),
    ]


def _refresh(**asked: Any) -> None:
    again("simulation-poll", **asked)


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("curves", "children"),
        Input("simulation-poll", "data"),
        Input("compare-tab", "data"),
        Input("shown-model", "data"),
        REVIEW,
    )
    def follow(asked: Json | None, tab: str, model: str | None, review_id: str) -> Any:
        if tab != "learning" or model is None:
            return no_update
        seen = asked.get("seen") if asked and ctx.triggered_id == "simulation-poll" else None
        shown = workspace.ask(review_id, "simulation", seen=seen)
        for name in _CHOICES if asked is None else ():
            value = shown["choices"][name]
            set_props(f"simulate-{name}", {"value": value if name in _CHOICES[:2] else str(value)})
        job = shown["job"]
        running = bool(job) and job["state"] == "running"
        set_props("simulate", {"disabled": not shown["labelled"]})
        set_props("cancel-simulation", {"hidden": not running})
        progress.show("simulation", job)
        if running:
            _refresh(seen=job["version"])
        return no_update if running and job["version"] == seen else _results(shown)

    @app.callback(
        Input("simulate", "n_clicks"),
        Input("cancel-simulation", "n_clicks"),
        Input("results-upload", "data"),
        REVIEW,
        *(State(f"simulate-{name}", "value") for name in _CHOICES),
        prevent_initial_call=True,
    )
    def steer(_: int, __: int, upload: Json, review_id: str, *values: Any) -> None:
        if ctx.triggered_id == "simulate":
            workspace.ask(review_id, "start_simulation", **dict(zip(_CHOICES, values, strict=True)))
        elif ctx.triggered_id == "results-upload":
            workspace.ask(review_id, "open_results", upload=importing.checked(upload))
        else:
            workspace.ask(review_id, "cancel_simulation")
        _refresh()

    buttons = dict.fromkeys((*CATALOG, "line"), ALL) | {"type": "adopt-learner"}

    @app.callback(Input(buttons, "n_clicks"), REVIEW, prevent_initial_call=True)
    def adopt(_: list[int], review_id: str) -> None:
        if clicked():
            changes: Json = {kind: ctx.triggered_id[kind] for kind in CATALOG}
            switch_to(workspace, review_id, changes, "these settings")
            _refresh()
