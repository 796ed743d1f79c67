"""The first page: drop a file, try an example, or reopen a review."""

import time
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash_ag_grid import AgGrid

from oddsift.errors import InputError
from oddsift.service.workspace import MAX_NAME, Workspace
from oddsift.store.reviews import Summary
from oddsift.streams.examples import EXAMPLES
from oddsift.streams.shapes import SHAPES
from oddsift.tables.limits import MAX_BYTES

from . import importing
from .charts import PLOTLY_CONFIG
from .links import link
from .shell import clicked, count, icon, icon_button, spacer, top_bar, upload_button


def _ago(moment: float) -> str:
    passed = time.time() - moment
    for seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if passed >= seconds:
            return f"{count(int(passed // seconds), unit)} ago"
    return "just now"


def _past_review(summary: Summary, renaming: bool, live: bool) -> html.Li:
    record = summary.record
    name: Any = html.A(record.name, href=link(f"/review/{record.id}"), className="name")
    if renaming:
        field = {"type": "new-name", "review": record.id}
        name = html.Label(
            [
                html.Span("New name", className="unseen"),
                dcc.Input(record.name, id=field, autoFocus=True, maxLength=MAX_NAME),
            ],
            className="name",
        )
    size = f"{record.row_count:,} × {record.column_count:,}"
    if record.is_stream:
        size = "Live stream" if live else "Stopped stream"
    buttons = [
        icon_button("pencil", f"Rename {record.name}", {"type": "rename", "review": record.id}),
        icon_button("bin", f"Delete {record.name}", {"type": "delete", "review": record.id}),
    ]
    return html.Li(
        [
            name,
            html.Span(size, className="muted"),
            html.Span(count(summary.labels, "label"), className="muted"),
            html.Span(
                count(summary.anomalies, "anomaly", "anomalies"),
                className="found" if summary.anomalies else "muted",
            ),
            html.Span(_ago(summary.touched), className="muted"),
            *(buttons if summary.mine else [html.Span("Shared", className="muted")]),
        ]
    )


def _past_reviews(workspace: Workspace, renaming: str | None = None) -> Any:
    if summaries := workspace.summaries():
        live = workspace.running_streams()
        return html.Ul(
            [_past_review(s, s.record.id == renaming, s.record.id in live) for s in summaries]
        )
    return html.P(
        "None yet. Reviews are saved as you go, and wait for you here.", className="muted"
    )


def layout(workspace: Workspace) -> list[Any]:
    formats = f"CSV, Excel, Parquet, JSON Lines, MATLAB or NumPy · up to {MAX_BYTES >> 30} GiB"
    invitation = [
        icon("upload"),
        html.Strong("Drop a table here, or choose a file"),
        html.Span(formats, className="muted"),
    ]
    drop_zone = upload_button(invitation, "uploaded", id="drop-zone", className="")
    again = [
        *importing.reading_fields({}, []),
        html.Button("Try again", id="upload-again", className="button primary"),
    ]
    examples = [
        html.Button(
            [
                icon("wave" if example.plays else "table"),
                html.Strong(example.title),
                html.Span(example.summary, className="muted"),
            ],
            id={"type": "example", "name": name},
            className="example",
        )
        for name, example in EXAMPLES.items()
        if name not in SHAPES
    ]
    shapes: list[Any] = [
        html.Button(
            title, id={"type": "example", "name": name}, title=about, className="button small"
        )
        for name, (title, about) in SHAPES.items()
    ]
    shapes.insert(0, html.Span("See how detectors differ on", className="muted"))
    body = [
        html.H1("Find the rows that don’t belong"),
        html.P(
            "oddsift ranks your table, asks about one row at a time, and learns from every answer.",
            className="lead",
        ),
        html.Div([drop_zone, importing.progress()], className="intake"),
        importing.problem(),
        html.Details(
            [html.Summary("Say how the file is written"), html.Div(again)], id="import-help"
        ),
        html.A(
            [
                icon("wave"),
                html.Strong("Connect a stream"),
                html.Span(
                    "Watch a growing file, MQTT, HTTP or a replay, and get events as they happen.",
                    className="muted",
                ),
            ],
            href=link("/connect"),
            id="connect-stream",
            className="example",
        ),
        html.H2("Or try an example"),
        html.Div(examples, className="examples"),
        html.Div(shapes, className="shapes"),
        html.H2("Your reviews"),
        html.Div(_past_reviews(workspace), id="past-reviews"),
        dcc.ConfirmDialog(id="confirm-delete"),
        dcc.Store(id="doomed"),
        dcc.Interval(id="settled", interval=250, max_intervals=1),
        html.Div(id="ahead", hidden=True),
    ]
    return [top_bar(spacer()), html.Main(body, className="home")]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("ahead", "children"), Input("settled", "n_intervals"), prevent_initial_call=True
    )
    def load_ahead(_: int) -> list[Any]:
        """A review needs these two large scripts, and choosing a file leaves time to load them."""
        return [dcc.Graph(config=PLOTLY_CONFIG), AgGrid()]

    @app.callback(
        Input("uploaded", "data"),
        Input({"type": "example", "name": ALL}, "n_clicks"),
        importing.READING,
        prevent_initial_call=True,
    )
    def choose(upload: dict[str, Any], *_: Any) -> None:
        if not clicked():
            return
        if ctx.triggered_id != "uploaded":
            importing.start({"example": ctx.triggered_id.name})
            return
        try:
            importing.start(importing.checked(upload) | {"reading": importing.reading_options()})
        except InputError as error:
            importing.show(None, str(error))

    @app.callback(
        Output("past-reviews", "children"),
        Input({"type": "rename", "review": ALL}, "n_clicks"),
        Input({"type": "new-name", "review": ALL}, "n_submit"),
        Input({"type": "new-name", "review": ALL}, "n_blur"),
        Input("confirm-delete", "submit_n_clicks"),
        State({"type": "new-name", "review": ALL}, "value"),
        State("doomed", "data"),
        prevent_initial_call=True,
    )
    def change(*values: Any) -> Any:
        *_, names, doomed = values
        if not clicked():
            return no_update
        if ctx.triggered_id == "confirm-delete":
            workspace.delete(doomed)
        elif ctx.triggered_id.type == "rename":
            return _past_reviews(workspace, renaming=ctx.triggered_id.review)
        else:
            workspace.rename(ctx.triggered_id.review, names[0] or "")
        return _past_reviews(workspace)

    @app.callback(Input({"type": "delete", "review": ALL}, "n_clicks"), prevent_initial_call=True)
    def ask_before_deleting(_: list[int]) -> None:
        if clicked():
            record = workspace.record(ctx.triggered_id.review)
            message = f"Delete “{record.name}” with its table and labels? This cannot be undone."
            set_props("doomed", {"data": record.id})
            set_props("confirm-delete", {"message": message, "displayed": True})
