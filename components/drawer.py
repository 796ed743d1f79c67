"""The tabs under the map. Only the open one is worked out, and only in a pause between keys."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from oddsift.service.workspace import Workspace

from . import drawer_charts, ranked_table
from .controls import REVIEW
from .selection import selects
from .shell import attributes, count, icon_button, nothing, spacer

Ask = Callable[..., Any]
TABS = {
    "ranked": "Ranking",
    "similar": "Similar rows",
    "groups": "Groups",
    "rules": "Rules",
    "timeline": "Timeline",
    "model": "Model",
}


def layout() -> html.Section:
    tabs = [
        html.Button(
            title, id={"tab": name}, **attributes(aria_pressed=str(name == "ranked").lower())
        )
        for name, title in TABS.items()
    ]
    search = dcc.Input(id="search", type="search", placeholder="Search all cells", debounce=0.35)
    header = [
        html.Div(tabs, className="tabs"),
        spacer(),
        html.Label([html.Span("Search all cells", className="unseen"), search]),
        icon_button("enlarge", "Make this panel larger or smaller", "enlarge"),
    ]
    stores = [dcc.Store(id="tab", data="ranked"), dcc.Store(id="pause-after")]
    body = [ranked_table.layout(), html.Div(id="insight", tabIndex=0), *stores]
    properties = attributes(data_tab="ranked", aria_label="Rows and findings")
    return html.Section([html.Header(header), *body], id="drawer", className="panel", **properties)


def _chip(label: str, number: int | None = None) -> html.Span:
    text = count(number, label, "anomalies" if label == "anomaly" else label) if number else label
    return html.Span(text, className=f"chip {label}")


def _row_button(row: int) -> html.Button:
    return html.Button(f"Row {row + 1:,}", className="link", **attributes(data_pick=row))


def _similar(ask: Ask, row: int | None) -> Any:
    if row is not None and row < 0:
        return nothing("Only rows of your table are compared here, and this one is made up.")
    if row is None:
        return nothing("The row under review is shown here beside the rows most like it.")
    found = ask("similar", row=row)
    kinds = {"row": "This row", "ordinary": "Nearest ordinary", "answered": "Nearest answered"}
    head = [
        html.Th(name, title=name)
        for name in ("Compared", "Row", *(name for name, _ in found["columns"]))
    ]
    lines = [
        html.Tr(
            [
                html.Th(title, className="muted"),
                html.Td([_row_button(data["row"]), data["label"] and _chip(data["label"])]),
                *(
                    html.Td(data[key], title=data[key], className="odd" * (name in found["odd"]))
                    for name, key in found["columns"]
                ),
            ],
            className=kind,
        )
        for kind, title in kinds.items()
        for data in found[kind]
    ]
    return html.Table([html.Thead(html.Tr(head)), html.Tbody(lines)], className="plain compared")


def _groups(ask: Ask) -> Any:
    found = ask("groups")
    if not found["groups"]:
        return nothing("No row is flagged, so there is nothing to gather.")
    lines = []
    for group in found["groups"]:
        rows, span = group["rows"], group["span"]
        about: list[Any] = [html.Span(group["reason"], className="clipped", title=group["reason"])]
        if span:
            about.append(html.Small(f"One episode, from {span[0]} to {span[1]}", className="muted"))
        elif len(rows) > 1:
            about.append(html.Small("Look-alikes; that is a typical one", className="muted"))
        chips = [_chip(*answers) for answers in Counter(group["answers"]).items()]
        properties = selects(rows=rows) | attributes(data_pick=rows[0])
        parts = [html.Strong(count(len(rows), "row")), html.Div(about), *chips]
        lines.append(html.Li(html.Button(parts, className="entry", **properties)))
    summary = f"{count(found['rows'], 'flagged row')} in {count(found['count'], 'group')}."
    hint = html.P(f"{summary} Choose one to inspect it or answer for all of it.", className="muted")
    return [hint, html.Ul(lines)]


def _rules(ask: Ask) -> Any:
    rules = ask("rules")
    if not rules:
        return nothing("Confirm a few anomalies, and they are summed up here as short rules.")
    lines = []
    for rule in rules:
        figures = (
            f"Covers {rule['coverage']:.0%} of your anomalies · {rule['precision']:.0%} of the "
            f"answered rows in it are anomalies · {count(rule['rows'], 'row')} in all"
        )
        text = html.Div([html.Strong(rule["words"]), html.Small(figures, className="muted")])
        show = html.Button(
            text, className="entry", **selects(rule=rule["sql"], shown_on=rule["axes"])
        )
        copies = [
            html.Button(
                f"Copy {name}", className="button", **attributes(data_copy=rule[name.lower()])
            )
            for name in ("SQL", "pandas")
        ]
        lines.append(html.Li([show, *copies]))
    return html.Ul(lines)


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("tab", "data"),
        Output({"tab": ALL}, "aria-pressed"),
        Input({"tab": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def switch(_: list[int]) -> tuple[str, list[str]]:
        tab = ctx.triggered_id.tab
        set_props("drawer", {"data-tab": tab})
        set_props("insight", {"children": nothing("Working it out…", role="status")})
        return tab, [str(name == tab).lower() for name in TABS]

    @app.callback(Input("enlarge", "n_clicks"), prevent_initial_call=True)
    def enlarge(clicks: int) -> None:
        set_props("drawer", {"className": "panel large" if clicks % 2 else "panel"})

    @app.callback(
        Output("insight", "children"),
        Input("tab", "data"),
        Input("pause-after", "data"),
        State("selection", "data-token"),
        REVIEW,
        prevent_initial_call=True,
    )
    def draw(tab: str, pause: dict[str, Any] | None, token: str | None, review_id: str) -> Any:
        ask, row = partial(workspace.ask, review_id), (pause or {}).get("row")
        views: dict[str, Callable[[], Any]] = {
            "similar": lambda: _similar(ask, row),
            "groups": lambda: _groups(ask),
            "rules": lambda: _rules(ask),
            "timeline": lambda: drawer_charts.timeline(ask("timeline", selection=token), token),
            "model": lambda: drawer_charts.model(ask("diagnose", row=row)),
        }
        return views[tab]() if tab in views else no_update

    @app.callback(Input("peaks", "selectedData"), prevent_initial_call=True)
    def select_span(selected: dict[str, Any] | None) -> None:
        if selected and "range" in selected:
            set_props("picked", {"data": {"span": drawer_charts.span_of(selected["range"]["x"])}})

    @app.callback(Input("peaks", "clickData"), prevent_initial_call=True)
    def pick_row(click: dict[str, Any] | None) -> None:
        if click:
            set_props("revision", {"data-pick": click["points"][0]["customdata"] - 1})
