"""The first page: drop a file, try an example, or reopen a review."""

import time
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from oddsift.errors import InputError, UnavailableError
from oddsift.service.workspace import MAX_NAME, Workspace
from oddsift.store.reviews import Summary
from oddsift.streams.examples import EXAMPLES
from oddsift.tables.limits import MAX_BYTES, SUFFIXES, check_size

from .shell import attributes, count, icon, icon_button, job_progress, spacer, top_bar

_STARTING = {"title": "Opening", "stage": "Starting the detectors", "share": 0}


def _ago(moment: float) -> str:
    passed = time.time() - moment
    for seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if passed >= seconds:
            return f"{count(int(passed // seconds), unit)} ago"
    return "just now"


def _past_review(summary: Summary, renaming: bool) -> html.Li:
    record = summary.record
    name: Any = html.A(record.name, href=f"/review/{record.id}", className="name")
    if renaming:
        field = {"type": "new-name", "review": record.id}
        name = html.Label(
            [
                html.Span("New name", className="unseen"),
                dcc.Input(record.name, id=field, autoFocus=True, maxLength=MAX_NAME),
            ],
            className="name",
        )
    return html.Li(
        [
            name,
            html.Span(f"{record.row_count:,} × {record.column_count:,}", className="muted"),
            html.Span(count(summary.labels, "label"), className="muted"),
            html.Span(
                count(summary.anomalies, "anomaly", "anomalies"),
                className="found" if summary.anomalies else "muted",
            ),
            html.Span(_ago(summary.touched), className="muted"),
            icon_button("pencil", f"Rename {record.name}", {"type": "rename", "review": record.id}),
            icon_button("bin", f"Delete {record.name}", {"type": "delete", "review": record.id}),
        ]
    )


def _past_reviews(workspace: Workspace, renaming: str | None = None) -> Any:
    if summaries := workspace.summaries():
        return html.Ul([_past_review(each, each.record.id == renaming) for each in summaries])
    return html.P(
        "None yet. Reviews are saved as you go, and wait for you here.", className="muted"
    )


def layout(workspace: Workspace) -> list[Any]:
    drop_zone = html.Label(
        [
            icon("upload"),
            html.Strong("Drop a table here, or choose a file"),
            html.Span(f"{', '.join(SUFFIXES)} · up to {MAX_BYTES >> 30} GiB", className="muted"),
        ],
        id="drop-zone",
        **attributes(data_limit=MAX_BYTES),
    )
    cancel = html.Button("Cancel", id="cancel-import", className="button")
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
    ]
    body = [
        html.H1("Find the rows that don’t belong"),
        html.P(
            "oddsift ranks your table, asks about one row at a time, and learns from every answer.",
            className="lead",
        ),
        html.Div(
            [
                drop_zone,
                html.Div(id="sending", className="job"),
                html.Div(
                    [html.Div(id="import-progress"), cancel],
                    id="importing",
                    className="job",
                    hidden=True,
                ),
            ],
            className="intake",
        ),
        html.Div(id="import-error", className="problem", role="alert"),
        html.H2("Or try an example"),
        html.Div(examples, className="examples"),
        html.H2("Your reviews"),
        html.Div(_past_reviews(workspace), id="past-reviews"),
        dcc.ConfirmDialog(id="confirm-delete"),
        *(dcc.Store(id=name) for name in ("uploaded", "import", "doomed")),
    ]
    return [top_bar(spacer()), html.Main(body, className="home")]


def _clicked() -> bool:
    """False when a pattern-matching callback fires only because its buttons were drawn."""
    return any(trigger["value"] for trigger in ctx.triggered)


def register(app: Dash, workspace: Workspace) -> None:
    _register_imports(app, workspace)
    _register_past_reviews(app, workspace)


def _register_imports(app: Dash, workspace: Workspace) -> None:
    def show(job: dict[str, Any] | None, error: str = "") -> None:
        set_props("importing", {"hidden": job is None})
        set_props("import-progress", {"children": job and job_progress(job)})
        set_props("import-error", {"children": error})

    @app.callback(
        Input("uploaded", "data"),
        Input({"type": "example", "name": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def choose(upload: dict[str, Any], _: list[int]) -> None:
        if not _clicked():
            return
        choice = upload if ctx.triggered_id == "uploaded" else {"example": ctx.triggered_id.name}
        try:
            check_size(choice.get("size", 0))
            if "error" in choice:
                raise InputError(choice["error"])
        except InputError as error:
            show(None, str(error))
        else:
            show(_STARTING)
            set_props("import", {"data": choice | {"polls": 0}})

    @app.callback(
        Input("import", "data"), Input("cancel-import", "n_clicks"), prevent_initial_call=True
    )
    def follow(task: dict[str, Any] | None, _: int) -> None:
        # Each answer asks again by changing `import`; the worker holds it back for a moment.
        if not task:
            return
        try:
            if ctx.triggered_id == "cancel-import":
                set_props("import", {"data": None})
                show(None)
                if "id" in task:
                    workspace.abandon_import(task["id"])
                return
            if task["polls"] == 0 and "example" in task:
                task["id"] = workspace.start_example(task["example"])
            elif task["polls"] == 0:
                workspace.start_import(task["id"], task["name"])
            status = workspace.import_status(task["id"])
        except (InputError, UnavailableError) as error:
            show(None, str(error))
            return
        if status["ready"]:
            if "example" in task and EXAMPLES[task["example"]].plays:
                workspace.ask(task["id"], "replay", action="play")
            show(None)
            set_props("address", {"href": f"/review/{task['id']}"})
        else:
            show(status["job"])
            set_props("import", {"data": task | {"polls": task["polls"] + 1}})


def _register_past_reviews(app: Dash, workspace: Workspace) -> None:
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
        if not _clicked():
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
        if _clicked():
            record = workspace.record(ctx.triggered_id.review)
            message = f"Delete “{record.name}” with its table and labels? This cannot be undone."
            set_props("doomed", {"data": record.id})
            set_props("confirm-delete", {"message": message, "displayed": True})
