"""A named kind and a note, for the row on screen or for the selection."""

from typing import Any

from dash import Dash, Input, State, dcc, html, set_props

from oddsift.service.workspace import Workspace
from oddsift.store.remarks import MAX_KIND, MAX_NOTE

from .controls import REVIEW, poll
from .shell import attributes, count


def dialog() -> html.Dialog:
    kind = dcc.Input(id="remark-kind", list="kinds", maxLength=MAX_KIND, autoComplete="off")
    note = dcc.Textarea(id="remark-note", maxLength=MAX_NOTE, rows=3)
    buttons = [
        html.Button("Save", id="save-remark", className="button primary"),
        html.Button("Cancel", className="button"),
    ]
    parts = [
        html.H2(id="remark-title"),
        html.Label(["Kind, such as “card testing”", kind], className="stacked"),
        html.Label(["Note", note], className="stacked"),
        html.Div(buttons, className="inline"),
    ]
    stores = [dcc.Store(id="remark-rows"), dcc.Store(id="remark-before"), html.Datalist(id="kinds")]
    form = html.Form(parts, method="dialog")
    return html.Dialog([form, *stores], id="remark", **attributes(aria_labelledby="remark-title"))


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("remark-rows", "data"), REVIEW, prevent_initial_call=True)
    def load(asked: dict[str, Any], review_id: str) -> None:
        rows = asked["rows"]
        found = workspace.ask(review_id, "read_remark", rows=rows)
        title = f"Row {rows[0] + 1:,}" if len(rows) == 1 else count(len(rows), "row")
        set_props("remark-title", {"children": title})
        set_props("kinds", {"children": [html.Option(value=kind) for kind in found.pop("kinds")]})
        for part, text in found.items():
            set_props(f"remark-{part}", {"value": text})
        set_props("remark-before", {"data": found | {"rows": rows}})
        set_props("remark", {"data-loaded": asked["at"]})

    @app.callback(
        Input("save-remark", "n_clicks"),
        State("remark-before", "data"),
        State("remark-kind", "value"),
        State("remark-note", "value"),
        REVIEW,
        prevent_initial_call=True,
    )
    def save(_: int, before: dict[str, Any], kind: str, note: str, review_id: str) -> None:
        # Naming the kind of many rows must not wipe out their different notes.
        given = {"kind": kind or "", "note": note or ""}
        parts = {part: text for part, text in given.items() if text != before[part]}
        workspace.ask(review_id, "write_remark", rows=before["rows"], parts=parts)
        poll()
