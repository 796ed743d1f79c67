"""Plotly figures as plain dicts, and the frame around them with its downloads."""

from collections.abc import Iterable
from html import escape
from typing import Any

from dash import dcc, html

from .shell import attributes, icon, spacer

Json = dict[str, Any]
PLOTLY_CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "showTips": False}

# A downloaded image has no style sheet, so marks take mid-tones that hold on light and on dark.
# After Okabe and Ito, for every kind of colour blindness.
SERIES = ("#6f73f0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c93a1", "#a6a12b")
ANOMALY, NORMAL, NEUTRAL = "#e8702a", "#3d8fd6", "#8c93a1"
_DASHES = ("solid", "dash", "dot", "dashdot")


def colour(series: int, opacity: float | None = None) -> str:
    shade = SERIES[series % len(SERIES)]
    if opacity is None:
        return shade
    return "rgba({},{},{},{})".format(*bytes.fromhex(shade[1:]), opacity)


def line(series: int, **more: Any) -> Json:
    return {"color": colour(series), "width": 2, "dash": _DASHES[series // len(SERIES) % 4]} | more


def swatch(series: int) -> html.I:
    return html.I(className="swatch", style={"background": colour(series)})


def text(words: str) -> str:
    """Plotly reads HTML in labels, and fills in `%{...}` in hovers."""
    return escape(words, quote=False).replace("%{", "%&#123;")


def axis(title: str = "", **more: Any) -> Json:
    named = {"title": {"text": text(title), "standoff": 6, "font": {"size": 11.5}}} if title else {}
    return {"zeroline": False, "automargin": True, "gridcolor": "#e3e6ec"} | named | more


def names_axis(titles: Iterable[str]) -> Json:
    """Titles from the top down, at 0, 1, 2, ..."""
    names = [text(title) + " " for title in titles]
    ticks: Json = {"tickvals": list(range(len(names))), "ticktext": names}
    return axis(**ticks, range=[len(names) - 0.5, -0.5], fixedrange=True)


def caption(words: str, x: float, y: float) -> Json:
    """A heading whose lower left corner is at this place in the figure."""
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return place | {"text": words, "x": x, "y": y, "showarrow": False}


def row_marks(rows: list[int], x: Any, y: Any, marker: Json, **more: Any) -> Json:
    """Points that stand for rows. A click on one opens it in the review."""
    return {
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": marker,
        "customdata": rows,
        "text": [f"Row {row + 1:,}" for row in rows],
        "hoverinfo": "text",
        "showlegend": False,
    } | more


def figure(data: list[Json], **layout: Any) -> Json:
    common = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "Inter, system-ui, sans-serif", "size": 11.5, "color": "#5c6577"},
        "margin": {"l": 8, "r": 10, "t": 6, "b": 8},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0},
        "hovermode": "closest",
        "showlegend": False,
        "uirevision": "kept",
    }
    return {"data": data, "layout": common | layout}


def csv_button(table: str, place: str) -> html.Button:
    return html.Button(
        [icon("download"), "CSV"],
        id={"type": "compare-csv", "table": table, "place": place},
        className="button quiet small",
        **attributes(aria_label=f"Download {place} as CSV"),
    )


def heading(title: str, about: Any, *buttons: Any) -> list[Any]:
    head = html.Header([html.H3(title), spacer(), *buttons])
    return [head, html.P(about, className="muted about")] if about else [head]


def chart(
    title: str, about: Any, drawn: Json, height: int, table: Any = None, **config: Any
) -> html.Section:
    """`table` is the name of the CSV that holds the chart's numbers, or a button for it."""
    image = html.Button(
        [icon("download"), "PNG"],
        className="button quiet small",
        **attributes(data_image=title, aria_label=f"Download {title} as an image"),
    )
    graph = dcc.Graph(
        id={"type": "chart", "name": title},
        figure=drawn,
        config=PLOTLY_CONFIG | {"doubleClick": "reset"} | config,
        responsive=True,
        style={"height": f"{height}px"},
    )
    numbers = csv_button(table, title) if isinstance(table, str) else table
    parts = [*heading(title, about, image, numbers), graph]
    return html.Section(parts, className="chart", key=title, **attributes(aria_label=title))


def table(titles: list[Any], rows: list[list[Any]], **properties: Any) -> html.Div:
    head = html.Thead(html.Tr([html.Th(title, scope="col") for title in titles]))
    body = html.Tbody([html.Tr(row) for row in rows])
    plain = html.Table([head, body], className="plain figures", **properties)
    return html.Div(plain, className="scrolls")


def empty(title: str, about: str, *actions: Any) -> html.Div:
    return html.Div([html.H3(title), html.P(about, className="muted"), *actions], className="empty")
