"""The map. Plotly draws the grid and handles zoom; assets/map.mjs draws the rows over it."""

from typing import Any

from dash import dcc, html

from oddsift.service.settings import Settings

from . import controls
from .shell import attributes, spacer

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
PLOTLY_CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "showTips": False}
_LEGEND = {
    "ring": "Oddest",
    "anomaly": "Anomaly",
    "normal": "Normal",
    "unsure": "Unsure",
    "centre": "Cluster centre",
}


def layout(settings: Settings) -> html.Section:
    legend = [html.Li([html.I(className=f"key {kind}"), text]) for kind, text in _LEGEND.items()]
    heading = [
        html.H2("Map"),
        html.Span(id="map-caption", className="muted clipped"),
        spacer(),
        html.Ul(legend, className="legend"),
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
    footer = [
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
