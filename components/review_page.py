"""The review: a map and a ranked table beside the row being asked about."""

import secrets
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace
from oddsift.store.reviews import Record

from . import controls, label_panel, map_panel, ranked_table, settings_panel
from .shell import attributes, count, icon, icon_button, job_progress, menu, spacer, toast, top_bar


def layout(record: Record) -> list[Any]:
    settings = Settings(**record.settings)
    size = f"{count(record.row_count, 'row')} · {count(record.column_count, 'column')}"
    export = html.A(
        [icon("download"), "Export"],
        href=f"/api/reviews/{record.id}/export.csv",
        id="export",
        className="button primary",
        title="Every row with its score, rank, flag, reason and label, as CSV",
    )
    bar = top_bar(
        html.H1(record.name, title=record.name),
        menu([size, icon("info")], html.Ul(id="notes"), "quiet muted", id="about"),
        spacer(),
        controls.detector_picker(settings),
        settings_panel.layout(),
        export,
        icon_button("help", "Keys and help (?)", "open-help"),
    )
    job = html.Div(
        [
            html.Div(
                job_progress({"title": "Opening", "stage": "", "share": 0}), id="job-progress"
            ),
            html.Button("Cancel", id="cancel-job", className="button"),
            html.Button("Try again", id="retry-job", className="button primary", hidden=True),
        ],
        id="job",
        className="job",
        role="status",
    )
    panels = [map_panel.layout(settings, job), label_panel.layout(), ranked_table.layout()]
    return [
        bar,
        html.Main(panels, id="review", **attributes(data_review=record.id, data_name=record.name)),
        label_panel.help_dialog(),
        html.Div(id="revision", hidden=True),
        dcc.Store(id="review-id", data=record.id),
        dcc.Store(id="poll", data=0),
        dcc.Store(id="shown-model"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("shown-model", "data"),
        Input("poll", "data"),
        State("review-id", "data"),
        State("shown-model", "data"),
    )
    def follow(_: str, review_id: str, shown: int | None) -> Any:
        """Show the worker's state. While a job runs, each answer asks again."""
        status = workspace.ask(review_id, "status", wait=True)
        job, ready = status["job"], status["ready"]
        running = job["state"] == "running"
        stopped = [html.Strong("Not ranked yet"), html.Span(job["error"] or "You cancelled.")]
        set_props("job", {"hidden": ready and not running})
        set_props("job-progress", {"children": job_progress(job) if running else stopped})
        set_props("cancel-job", {"hidden": not running})
        set_props("retry-job", {"hidden": running})
        if running:
            controls.poll()
        else:
            # The map and the label panel watch this.
            set_props("revision", {"data-revision": secrets.token_hex(4)})
            if ready and job["error"]:
                set_props("toasts", {"children": toast(job["error"])})
        if job["state"] != "done" or shown is None:
            set_props("detector", {"value": status["settings"]["detector"]})
        if not ready or status["version"] == shown:
            return no_update
        notes = status["notes"] or ["Every column is used as it is."]
        set_props("notes", {"children": [html.Li(note) for note in notes]})
        if shown is None:
            set_props("ranked", {"children": ranked_table.grid(status["columns"])})
        return status["version"]
