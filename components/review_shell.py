"""What all pages of one review share: the top bar, and news of the worker's job."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, set_props

from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace
from oddsift.store.reviews import Record

from . import controls, label_panel, settings_panel
from .links import link
from .shell import attributes, fresh, icon, icon_button, job_progress, menu, spacer, toast, top_bar

TABS = {"": "Review", "compare": "Compare", "data": "Data"}
_DOWNLOADS = {
    "export.csv": ("CSV", "Every row with its score, rank, flag, reason and label"),
    "export.xlsx": ("Excel", "The same, with text kept as text"),
    "export.parquet": ("Parquet", "The same, for other programs"),
    "report.html": ("Report", "One page with findings, reasons, rules, charts and settings"),
    "answers.csv": ("Answers only", "To import into another review of these rows"),
    "review.oddsift": (
        "Saved review",
        "Rows, settings and answers: to hand on, or judge new rows by",
    ),
}


def _export(record: Record) -> Any:
    def download(file: str, content: list[Any], **properties: Any) -> html.Button:
        """assets/download.mjs fetches the file."""
        path, kind = f"/api/reviews/{record.id}/{file}", _DOWNLOADS[file][0]
        return html.Button(content, **properties, **attributes(data_file=path, data_kind=kind))

    hint = f"{_DOWNLOADS['export.csv'][1]}, as CSV"
    main = download(
        "export.csv",
        [icon("download"), "Export"],
        id="export",
        className="button primary",
        title=hint,
    )
    if record.is_stream:
        return main
    others = [
        download(file, [html.Strong(title), html.Small(text)], className="choice")
        for file, (title, text) in _DOWNLOADS.items()
    ]
    more = [icon("more"), html.Span("Other ways to export", className="unseen")]
    return html.Div([main, menu(more, others, "primary square", id="downloads")], className="split")


def layout(record: Record, tab: str, body: Any, sharing: Any) -> list[Any]:
    tabs = [
        html.A(
            [title, html.Span(id=f"{path or 'review'}-badge", className="badge")],
            href=link(f"/review/{record.id}/{path}".rstrip("/")),
            **attributes(aria_current="page" if path == tab else "false"),
        )
        for path, title in TABS.items()
        if not record.is_stream
    ]
    bar = top_bar(
        html.H1(record.name, title=record.name),
        html.Nav(tabs, className="tabs"),
        spacer(),
        controls.detector_picker(Settings(**record.settings)),
        settings_panel.layout(),
        sharing,
        _export(record),
        icon_button("help", "Keys and help (?)", "open-help"),
    )
    opening = job_progress({"title": "Opening", "stage": "", "share": 0})
    job = [
        html.Div(opening, id="job-progress"),
        html.Button("Cancel", id="cancel-job", className="button"),
        html.Button("Try again", id="retry-job", className="button primary", hidden=True),
    ]
    return [
        bar,
        body,
        html.Div(job, id="job", className="job", role="status"),
        label_panel.help_dialog(),
        html.Div(id="revision", hidden=True),
        dcc.Store(id="review-id", data=record.id),
        dcc.Store(id="poll", data=0),
        dcc.Store(id="shown-model"),
    ]


def _show_model(status: dict[str, Any], shown: str | None) -> None:
    """Tell the panels that listen to `shown-model`, if there is a model that they have not seen.

    Were that an Output, Dash would hold their other inputs back for as long as a job runs.
    """
    job = status["job"]
    model = f"{status['version']} {job['id']} {job['state']}"
    # A page that opens in the middle of a job shows the old model until it has ended.
    if not status["ready"] or model == shown or (shown and job["state"] == "running"):
        return
    if job["error"] and shown:
        toast(job["error"])
    doubts = status["doubts"]
    set_props("data-badge", {"children": doubts or "", "title": "Columns that need a look"})
    set_props("shown-model", {"data": model})


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("job", "hidden"),
        Input("poll", "data"),
        State("review-id", "data"),
        State("shown-model", "data"),
        State("detector", "value"),
    )
    def follow(cause: str | int, review_id: str, shown: str | None, picked: str) -> bool:
        """Show the worker's state. While a job runs, each answer asks again."""
        status = workspace.ask(review_id, "status", wait=True)
        job = status["job"]
        running = job["state"] == "running"
        stopped = [html.Strong("Not ranked yet"), html.Span(job["error"] or "You cancelled.")]
        set_props("job-progress", {"children": job_progress(job) if running else stopped})
        set_props("cancel-job", {"hidden": not running})
        set_props("retry-job", {"hidden": running})
        stale = job["state"] != "done" or shown is None or str(cause).startswith("returned")
        if stale and picked != (detector := status["settings"]["detector"]):
            set_props("detector", {"value": detector})
        if running:
            controls.poll()
        else:
            # The map and the label panel watch this.
            set_props("revision", {"data-revision": fresh()})
        _show_model(status, shown)
        return status["ready"] and not running
