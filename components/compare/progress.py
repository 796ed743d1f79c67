"""The line that follows a comparison or a simulation. Its ids start with `name`."""

from typing import Any

from dash import html, set_props

from ..charts import Json
from ..shell import attributes, count


def layout(name: str, *buttons: Any) -> html.Div:
    parts = [
        html.Span(id=f"{name}-stage", className="muted clipped"),
        html.Progress(id=f"{name}-progress", **attributes(aria_label="Runs done")),
    ]
    return html.Div([*parts, *buttons], id=f"{name}-job", hidden=True)


def show(name: str, job: Json | None) -> None:
    set_props(f"{name}-job", {"hidden": job is None or job["state"] == "done"})
    if job is None:
        return
    runs, done = f"{job['done']} of {count(job['total'], 'run')}", job["done"]
    stage = job["error"] or f"Cancelled after {runs}"
    if job["state"] == "running":
        stage, done = f"{runs} · {job['stage']}", done + job["share"]
    set_props(f"{name}-stage", {"children": stage})
    set_props(f"{name}-progress", {"value": str(done), "max": str(job["total"])})
