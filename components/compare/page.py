"""The frame of the Compare page, and the callbacks that keep its board and tabs up to date."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from oddsift.catalog import CATALOG
from oddsift.errors import InputError
from oddsift.service.workspace import Workspace
from oddsift.store.reviews import Record

from .. import charts
from ..charts import Json
from ..controls import REVIEW, switch_to
from ..links import go
from ..shell import again, attributes, clicked, close_menus
from . import accuracy, answers, learning, maps, progress, standings

_VIEWS: dict[str, tuple[str, Callable[[Json], Any]]] = {
    "maps": ("Maps", maps.maps),
    "accuracy": ("Accuracy", accuracy.accuracy),
    "agreement": ("Agreement", accuracy.agreement),
    "answers": ("Your answers", answers.answers),
    "timeline": ("Over time", maps.timeline),
}
_TABS = {name: title for name, (title, _) in _VIEWS.items()} | {"learning": "Learning"}


def layout(record: Record) -> html.Main:
    tabs = [
        html.Button(
            title,
            id={"type": "compare-tab", "name": name},
            **attributes(aria_pressed=str(name == "maps").lower()),
        )
        for name, title in _TABS.items()
    ]
    evidence = [
        html.Nav(tabs, className="tabs", **attributes(aria_label="Views of the comparison")),
        html.Div(id="compare-view", className="view"),
        learning.layout(),
        html.Div(id="blind"),
    ]
    stores = [
        dcc.Store(id="compare-poll"),
        dcc.Store(id="compare-shown"),
        dcc.Store(id="compare-tab", data="maps"),
        dcc.Download(id="compare-download"),
    ]
    parts = [standings.layout(), html.Section(evidence, id="evidence", className="panel")]
    return html.Main([*parts, *stores], id="compare")


def _refresh(**asked: Any) -> None:
    again("compare-poll", **asked)


def _show_choices(choices: Json) -> None:
    set_props("contenders", {"value": choices["detectors"]})
    for name in standings.NUMBERS:
        set_props(f"compare-{name}", {"value": str(choices[name] or "")})


def _register_board(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("compare-poll", "data"), Input("shown-model", "data"), REVIEW)
    def begin(model: str | None, review_id: str) -> Any:
        if model is None:
            return no_update
        workspace.ask(review_id, "start_comparison")
        return {"again": model}

    @app.callback(
        Input("compare-poll", "data"),
        State("compare-shown", "data"),
        REVIEW,
        prevent_initial_call=True,
    )
    def follow(asked: Json, shown: str | None, review_id: str) -> None:
        """While runs are left, each answer asks again; the worker holds it back for news."""
        board = workspace.ask(review_id, "comparison_board", seen=asked.get("seen"))
        job = board["job"]
        running = job["state"] == "running"
        if job["version"] != asked.get("seen") or not running:
            set_props("verdict", {"children": standings.verdict(board)})
            set_props("board", {"children": standings.leaderboard(board)})
        if "seen" not in asked:
            set_props("modes", {"children": standings.modes(board)})
            _show_choices(board["choices"])
        set_props("compare", {"data-state": job["state"]})
        progress.show("compare", job)
        if running:
            _refresh(seen=job["version"])
        # Charts are slow to draw, so they wait for a new detector or the end, not for every seed.
        stage = f"{job['id']} {board['ranked']} {running}"
        if stage != shown or "seen" not in asked:
            set_props("compare-shown", {"data": stage})

    @app.callback(
        Output("compare-error", "children"),
        Input("run-comparison", "n_clicks"),
        REVIEW,
        State("contenders", "value"),
        *(State(f"compare-{name}", "value") for name in standings.NUMBERS),
        prevent_initial_call=True,
    )
    def choose(_: int, review_id: str, detectors: list[str], *numbers: str) -> str:
        changes = dict(zip(standings.NUMBERS, numbers, strict=True))
        try:
            workspace.ask(review_id, "start_comparison", changes=changes | {"detectors": detectors})
        except InputError as error:
            return str(error)
        close_menus()
        _refresh()
        return ""

    @app.callback(
        Input({"type": "mode", "name": ALL, "in": ALL}, "n_clicks"),
        Input("resume-comparison", "n_clicks"),
        Input("cancel-comparison", "n_clicks"),
        REVIEW,
        prevent_initial_call=True,
    )
    def steer(*values: Any) -> None:
        if not clicked():
            return
        if (pressed := ctx.triggered_id) == "cancel-comparison":
            workspace.ask(values[-1], "cancel_comparison")
        else:
            changes = {} if pressed == "resume-comparison" else {"mode": pressed["name"]}
            workspace.ask(values[-1], "start_comparison", changes=changes)
        _refresh()

    @app.callback(
        Input({"type": "adopt", "name": ALL}, "n_clicks"), REVIEW, prevent_initial_call=True
    )
    def adopt(_: list[int], review_id: str) -> None:
        if clicked():
            name = ctx.triggered_id["name"]
            switch_to(workspace, review_id, {"detector": name}, CATALOG["detector"][name].title)


def _register_views(app: Dash, workspace: Workspace) -> None:
    tabs = {"type": "compare-tab", "name": ALL}

    @app.callback(
        Output("compare-tab", "data"),
        Output(tabs, "aria-pressed"),
        Input(tabs, "n_clicks"),
        prevent_initial_call=True,
    )
    def switch_tab(_: list[int]) -> Any:
        if not clicked():
            return no_update
        chosen = ctx.triggered_id["name"]
        set_props("learning", {"hidden": chosen != "learning"})
        set_props("compare-view", {"hidden": chosen == "learning"})
        return chosen, [str(name == chosen).lower() for name in _TABS]

    @app.callback(
        Output("compare-view", "children"),
        Input("compare-shown", "data"),
        Input("compare-tab", "data"),
        REVIEW,
        prevent_initial_call=True,
    )
    def draw(shown: str | None, tab: str, review_id: str) -> Any:
        if shown is None or tab not in _VIEWS:
            return None
        view = workspace.ask(review_id, "comparison_view", name=tab)
        if not view["ranked"]:
            return charts.empty("Nothing to show yet", "This fills in as detectors finish.")
        return html.Div(_VIEWS[tab][1](view), key=tab, **attributes(data_view=tab))

    @app.callback(
        Input({"type": "chart", "name": ALL}, "clickData"), REVIEW, prevent_initial_call=True
    )
    def open_row(_: list[Any], review_id: str) -> None:
        click = ctx.triggered[0]["value"]
        if click and isinstance(row := click["points"][0].get("customdata"), int):
            go(f"/review/{review_id}?row={row}")

    @app.callback(
        Input({"type": "compare-csv", "table": ALL, "place": ALL}, "n_clicks"),
        REVIEW,
        prevent_initial_call=True,
    )
    def download(_: list[int], review_id: str) -> None:
        # A redrawn neighbour fires this too, and must not repeat an earlier click.
        if clicked() and len(ctx.triggered) == 1:
            table = ctx.triggered_id["table"]
            offer = "simulation_csv" if table in ("learning", "summary") else "comparison_csv"
            content = workspace.ask(review_id, offer, name=table).decode()
            name = f"{PurePath(workspace.record(review_id).name).stem}-{table}.csv"
            set_props("compare-download", {"data": dcc.send_string(content, name)})


def register(app: Dash, workspace: Workspace) -> None:
    _register_board(app, workspace)
    _register_views(app, workspace)
    answers.register(app, workspace)
    learning.register(app, workspace)
