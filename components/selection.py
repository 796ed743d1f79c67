"""The selection that map, table and timeline share, and answering for it at once."""

import json
from typing import Any

from dash import Dash, Input, ctx, dcc, html, set_props

from oddsift.service.workspace import Workspace

from .controls import REVIEW
from .shell import attributes, count, icon, icon_button, toast


def selects(**picked: Any) -> dict[str, Any]:
    """Properties that make a button select rows; `selections.select` lists the ways."""
    return attributes(data_select=json.dumps(picked))


def bar() -> html.Div:
    def answer(label: str) -> html.Button:
        properties = attributes(data_action=f"all-{label}")
        return html.Button(f"All {label}", className=f"button filled {label}", **properties)

    note = html.Button(
        [icon("pencil"), "Note"], className="button", **attributes(data_action="all-note")
    )
    clear = icon_button("close", "Clear the selection", "clear-selection")
    parts = [html.Span(id="selection-text"), answer("anomaly"), answer("normal"), note, clear]
    stores = [dcc.Store(id="picked"), dcc.Store(id="recount")]
    return html.Div([*parts, *stores], id="selection", role="status", hidden=True)


def _show_counts(counts: dict[str, Any]) -> None:
    answered = f" · {counts['answered']:,} answered" if counts["answered"] else ""
    words = [html.Strong(count(counts["count"], "row")), " selected", answered]
    set_props("selection-text", {"children": words})
    set_props("selection", {"data-count": counts["count"]})


def _clear() -> None:
    set_props("picked", {"data": None})
    set_props("search", {"value": ""})
    set_props("table-filters", {"data": None})
    set_props("grid", {"filterModel": {}})


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Input("picked", "data"),
        Input("table-filters", "data"),
        Input("search", "value"),
        REVIEW,
        prevent_initial_call=True,
    )
    def select(picked: Any, tests: Any, text: str | None, review_id: str) -> None:
        picked, text = picked or {}, (text or "").strip()
        if not (picked or tests or text):
            set_props("selection", {"hidden": True, "data-token": ""})
            return
        made = workspace.ask(review_id, "select", picked=picked, tests=tests or {}, text=text)
        _show_counts(made)
        set_props("selection", {"hidden": False, "data-token": made["token"]})
        if ctx.triggered_id == "picked" and len(axes := picked.get("shown_on", ())) >= 2:
            set_props("across", {"value": axes[0]})
            set_props("up", {"value": axes[1]})

    @app.callback(Input("clear-selection", "n_clicks"), prevent_initial_call=True)
    def clear(_: int) -> None:
        _clear()

    @app.callback(Input("recount", "data"), REVIEW, prevent_initial_call=True)
    def recount(asked: dict[str, Any], review_id: str) -> None:
        if counts := workspace.ask(review_id, "selection_counts", token=asked["token"]):
            _show_counts(counts)
        else:
            _clear()
            toast("The selection has expired, and was cleared.")
