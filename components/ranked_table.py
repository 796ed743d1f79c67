"""Every row, oddest first. The grid asks the worker for the rows in view."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update, set_props
from dash_ag_grid import AgGrid

from oddsift.service.settings import MAX_FIELDS
from oddsift.service.workspace import Workspace

from .controls import REVIEW


def _filter(kind: str, *options: str) -> dict[str, Any]:
    limits = {"maxNumConditions": 1, "inRangeInclusive": True, "buttons": ["reset"]}
    choices = [*options, "equals", "blank", "notBlank"]
    return {"filter": f"ag{kind}ColumnFilter", "filterParams": limits | {"filterOptions": choices}}


_NUMBERS = _filter("Number", "greaterThanOrEqual", "lessThanOrEqual", "inRange", "notEqual")
_TEXTS = _filter("Text", "contains", "notContains", "startsWith")
_OURS: list[dict[str, Any]] = [
    {
        "field": "rank",
        "headerName": "Rank",
        "width": 88,
        "pinned": "left",
        "cellClassRules": {"flagged": "params.data && params.data.flagged"},
    }
    | _filter("Number", "lessThanOrEqual", "greaterThanOrEqual", "inRange"),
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
        "width": 100,
        "sortable": False,
        "cellClassRules": {
            f"said-{label}": f"params.value == '{label}'"
            for label in ("anomaly", "normal", "unsure")
        },
    }
    | _TEXTS,
    {"field": "reason", "headerName": "What stands out", "width": 380, "sortable": False},
]
_REMARK = {"field": "remark", "headerName": "Note", "width": 240, "sortable": False}


def layout() -> html.Div:
    return html.Div([html.Div(id="ranked"), dcc.Store(id="table-filters")], className="ranked")


def _column_defs(columns: list[dict[str, str]]) -> list[dict[str, Any]]:
    def theirs(at: int, name: str, role: str) -> dict[str, Any]:
        width = min(max(7 * len(name) + 60, 170 if role == "time" else 110), 240)
        shown = {"field": f"c{at}", "headerName": name, "width": width}
        return shown | (_NUMBERS if role == "number" else _TEXTS)

    data = [theirs(at, **column) for at, column in enumerate(columns[:MAX_FIELDS])]
    return [each | {"tooltipField": each.get("field")} for each in [*_OURS, *data, _REMARK]]


def _grid(columns: list[dict[str, str]]) -> AgGrid:
    return AgGrid(
        id="grid",
        columnDefs=_column_defs(columns),
        defaultColDef={"cellDataType": False, "suppressMovable": True},
        rowModelType="infinite",
        getRowId="'' + params.data.row",
        dashGridOptions={
            "rowHeight": 28,
            "headerHeight": 30,
            "cacheBlockSize": 30,
            "maxBlocksInCache": 2,
            "rowBuffer": 2,
            "animateRows": False,
            "blockLoadDebounceMillis": 30,
            "enableCellTextSelection": True,
            "suppressMultiSort": True,
            "localeText": {"noRowsToShow": "No row matches", "noMatchingRows": "No row matches"},
            "tooltipShowMode": "whenTruncated",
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
        State("table-filters", "data"),
        State("selection", "data-token"),
        REVIEW,
        prevent_initial_call=True,
    )
    def send_rows(wanted: Any, tests: Any, token: str | None, review_id: str) -> Any:
        if not wanted:
            return no_update
        # Filters make a selection, which the map shares; the grid then asks again.
        if (wanted["filterModel"] or None) != (tests or None):
            set_props("table-filters", {"data": wanted["filterModel"]})
        sort = next(iter(wanted["sortModel"]), {"colId": "rank", "sort": "asc"})
        return workspace.ask(
            review_id,
            "ranked",
            start=wanted["startRow"],
            stop=wanted["endRow"],
            selection=token,
            sort=sort["colId"],
            descending=sort["sort"] == "desc",
        )
