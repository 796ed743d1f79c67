"""Turning an upload, an example or a review's own file into a new review, with progress."""

from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props

from oddsift.errors import InputError, UnavailableError
from oddsift.service.workspace import Workspace
from oddsift.streams.examples import EXAMPLES
from oddsift.streams.shapes import SHAPES
from oddsift.tables.limits import check_size
from oddsift.tables.options import CODE_PAGES

from .links import go
from .shell import choice, field, job_progress

_STARTING = {"title": "Opening", "stage": "Starting the detectors", "share": 0}
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": (
        "Columns are split by",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "day_first": ("01/02/2026 is", {True: "1 February", False: "January 2"}),
    "header": ("First row holds", {True: "Column names", False: "Data"}),
    "encoding": (
        "Encoding",
        {"utf-8": "UTF-8", "utf-16": "UTF-16"}
        | {name: f"{script} ({name})" for name, script in CODE_PAGES.items()},
    ),
}
READING = State({"type": "reading", "name": ALL}, "value")


def progress() -> html.Div:
    cancel = html.Button("Cancel", id="cancel-import", className="button")
    parts = [html.Div(id="import-progress"), cancel, dcc.Store(id="import")]
    return html.Div(parts, id="importing", className="job", hidden=True)


def problem() -> html.Div:
    return html.Div(id="import-error", className="problem", role="alert")


def reading_fields(chosen: dict[str, Any], sheets: list[str]) -> list[html.Label]:
    """What a file may leave open. Each field starts empty, which means: go by the file."""
    choices = {"sheet": ("Sheet", {name: name for name in sheets})} if sheets else {}
    fields = []
    for name, (title, texts) in (choices | _CHOICES).items():
        field_id = {"type": "reading", "name": name}
        control = choice(texts, chosen.get(name), field_id, placeholder="Automatic", clearable=True)
        fields.append(field(title, control))
    return fields


def reading_options() -> dict[str, Any]:
    """The filled fields, in a callback whose last state is `READING`."""
    fields = ctx.states_list[-1]
    return {each["id"]["name"]: each["value"] for each in fields if each.get("value") is not None}


def checked(upload: dict[str, Any]) -> dict[str, Any]:
    """What assets/upload.mjs reports, unless that is a failure."""
    check_size(upload.get("size", 0))
    if "error" in upload:
        raise InputError(upload["error"])
    return upload


def show(job: dict[str, Any] | None, error: str = "") -> None:
    set_props("importing", {"hidden": job is None})
    set_props("import-progress", {"children": job and job_progress(job)})
    set_props("import-error", {"children": error})


def start(task: dict[str, Any], *, reload: bool = False) -> None:
    """`task` names an `example`, or has an upload's `id`, `name` and `reading` options."""
    show(_STARTING)
    set_props("import", {"data": task | {"polls": 0, "reload": reload}})


def register(app: Dash, workspace: Workspace) -> None:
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
                workspace.start_import(task["id"], task["name"], **task["reading"])
            status = workspace.import_status(task["id"])
        except (InputError, UnavailableError) as error:
            show(None, str(error))
            return
        if status["ready"]:
            if "example" in task and EXAMPLES[task["example"]].plays:
                workspace.ask(task["id"], "replay", action="play")
            tab = "/compare" if task.get("example") in SHAPES else ""
            go(f"/review/{task['id']}{tab}", reload=task["reload"])
        else:
            show(status["job"])
            set_props("import", {"data": task | {"polls": task["polls"] + 1}})
