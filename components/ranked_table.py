"""Every row, oddest first. The grid asks the worker for the rows in view."""

from typing import Any

from dash import Dash, Input, Output, State, html, no_update
from dash_ag_grid import AgGrid

from oddsift.service.settings import MAX_FIELDS
from oddsift.service.workspace import Workspace

from .controls import REVIEW
from .shell import attributes

_OURS: list[dict[str, Any]] = [
    {
        "field": "rank",
        "headerName": "Rank",
        "width": 76,
        "pinned": "left",
        "cellClassRules": {"flagged": "params.data && params.data.flagged"},
    },
    {
        "colId": "row",
        "headerName": "Row",
        "width": 80,
        "pinned": "left",
        "valueGetter": {"function": "params.data ? params.data.row + 1 : null"},
    },
    {
        "field": "label",
        "headerName": "Answer",
        "width": 92,
        "cellClassRules": {
            f"said-{label}": f"params.value == '{label}'"
            for label in ("anomaly", "normal", "unsure")
        },
    },
    {"field": "reason", "headerName": "What stands out", "width": 380, "tooltipField": "reason"},
]


def layout() -> html.Section:
    return html.Section(
        id="ranked", className="panel", **attributes(aria_label="Rows, oddest first")
    )


def _grid(names: list[str]) -> AgGrid:
    theirs = [
        {"field": f"c{at}", "headerName": name, "width": min(max(7 * len(name) + 36, 100), 220)}
        for at, name in enumerate(names[:MAX_FIELDS])
    ]
    return AgGrid(
        id="grid",
        columnDefs=_OURS + theirs,
        defaultColDef={"sortable": False, "cellDataType": False, "suppressMovable": True},
        rowModelType="infinite",
        getRowId="'' + params.data.row",
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 32,
            "cacheBlockSize": 40,
            "maxBlocksInCache": 2,
            "rowBuffer": 2,
            "animateRows": False,
            "blockLoadDebounceMillis": 30,
            "enableCellTextSelection": True,
        },
        style={"height": "100%"},
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("ranked", "children"),
        Input("shown-model", "data"),
        State("ranked", "children"),
        REVIEW,
    )
    def draw(model: str | None, drawn: Any, review_id: str) -> Any:
        if drawn or not model:
            return no_update
        return _grid(workspace.ask(review_id, "status")["columns"])

    @app.callback(
        Output("grid", "getRowsResponse"),
        Input("grid", "getRowsRequest"),
        REVIEW,
        prevent_initial_call=True,
    )
    def send_rows(wanted: dict[str, Any] | None, review_id: str) -> Any:
        if not wanted:
            return no_update
        return workspace.ask(review_id, "ranked", start=wanted["startRow"], stop=wanted["endRow"])
