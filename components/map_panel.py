"""The map. Plotly draws the grid and handles zoom; assets/map.mjs draws the rows over it."""

import json
from typing import Any

from dash import Dash, Input, Output, dcc, html, set_props

from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace

from . import controls
from .charts import PLOTLY_CONFIG
from .shell import attributes, field, icon, menu, options_of, spacer

_EDGE = 1.34
_AXIS = {"range": [-_EDGE, _EDGE], "showticklabels": False, "zeroline": False, "showgrid": True}
_FIGURE = {
    "data": [],
    "layout": {
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        # The canvas relies on the plot filling its box.
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "dragmode": "pan",
        "hovermode": False,
        "uirevision": "map",
    },
}
_LEGEND = {
    "ring": "Oddest",
    "anomaly": "Anomaly",
    "normal": "Normal",
    "unsure": "Unsure",
    "centre": "Cluster centre",
}
_COLOURS = {"cluster": "Cluster", "score": "Score", "label": "Your answer"}


def look_tools() -> list[Any]:
    """The buttons that change how the map is drawn, and that select rows on it."""
    axes = [
        field(title, dcc.Dropdown(id=name, placeholder="Main direction"))
        for name, title in (("across", "Across"), ("up", "Up"))
    ]
    colour = field("Colour by", dcc.Dropdown(_COLOURS, "cluster", id="colour", clearable=False))
    hint = html.Small("Choose both columns to use them as the axes.", className="muted")
    lasso = html.Button(
        [icon("lasso"), "Select"],
        id="lasso",
        className="button",
        title="Draw around rows to select them (or Shift-drag)",
    )
    return [menu([icon("palette"), "View"], [colour, *axes, hint], id="look"), lasso]


def layout(settings: Settings, *tools: Any, footer: list[Any] | None = None) -> html.Section:
    legend = [html.Li([html.I(className=f"key {kind}"), text]) for kind, text in _LEGEND.items()]
    heading = [
        html.H2("Map"),
        html.Span(id="map-caption", className="muted clipped"),
        spacer(),
        html.Ul(legend, className="legend"),
        *tools,
    ]
    config = PLOTLY_CONFIG | {"scrollZoom": True, "doubleClick": "reset"}
    stage = [
        dcc.Graph(id="map", figure=_FIGURE, config=config, responsive=True),
        html.Canvas(id="map-points", role="img", **attributes(aria_label="Map of the rows")),
        html.Canvas(id="map-marks"),
        html.Div(id="map-current"),
        html.Div(id="map-tip"),
        html.Button("Reset zoom", id="reset-zoom", className="button"),
    ]
    footer = footer or [
        controls.replay_controls(settings),
        html.Span(id="replay-position", className="muted clipped"),
        spacer(),
        controls.budget_slider(settings),
    ]
    return html.Section(
        [
            html.Header(heading),
            html.Div(stage, id="map-stage", **attributes(data_edge=_EDGE)),
            html.Footer(footer),
        ],
        id="map-panel",
        className="panel",
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        *(Output(name, "options") for name in ("colour", "across", "up")),
        Input("shown-model", "data"),
        controls.REVIEW,
    )
    def offer_columns(model: str | None, review_id: str) -> tuple[Any, Any, Any]:
        columns = workspace.ask(review_id, "status")["columns"] if model else []
        names = {at: each["name"] for at, each in enumerate(columns)}
        return options_of(_COLOURS) + options_of(names), options_of(names), options_of(names)

    @app.callback(
        Input("colour", "value"),
        Input("across", "value"),
        Input("up", "value"),
        prevent_initial_call=True,
    )
    def change_look(colour: str | int, across: int | None, up: int | None) -> None:
        axes = None if across is None or up is None else [across, up]
        set_props("revision", {"data-look": json.dumps({"colour": colour, "axes": axes})})
