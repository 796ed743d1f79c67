"""The controls that change a review: detector, budget, replay, Cancel."""

from collections.abc import Callable
from typing import Any

from dash import Dash, Input, State, ctx, dcc, html, set_props

from oddsift.catalog import CATALOG, Kind
from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace

from .shell import attributes, choice, described, fresh, icon, icon_button, toast

BUDGETS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2)
REVIEW = State("review-id", "data")
SPEEDS = (5, 30, 100, 300, 1000, 10_000, 50_000)


def poll() -> None:
    """Have the page ask the worker how things stand."""
    set_props("poll", {"data": fresh()})


def switch_to(workspace: Workspace, review_id: str, changes: dict[str, str], title: str) -> None:
    """Give the review a detector, and perhaps a learner and strategy, from outside its pickers."""
    workspace.ask(review_id, "configure", changes=changes)
    set_props("detector", {"value": changes["detector"]})
    toast(f"Switching the review to {title}. Every label is kept.")
    poll()


def picker(
    kind: Kind, value: str, picker_id: Any, obstacle: Callable[[str], str | None] = lambda _: None
) -> dcc.Dropdown:
    """`obstacle` says why a name cannot be chosen, if it cannot."""
    options: Any = [
        {
            "label": described(each.title, obstacle(name) or each.summary),
            "value": name,
            "disabled": bool(obstacle(name)),
        }
        for name, each in CATALOG[kind].items()
    ]
    return dcc.Dropdown(
        options, value, id=picker_id, clearable=False, searchable=False, maxHeight=520
    )


def detector_picker(settings: Settings) -> html.Div:
    caption = html.Label("Detector", htmlFor="detector", className="muted")
    return html.Div(
        [caption, picker("detector", settings.detector, "detector")],
        className="inline",
        hidden=settings.is_preset,
    )


def speed_picker(value: float, picker_id: Any) -> dcc.Dropdown:
    return choice({speed: f"{speed:,} rows/s" for speed in SPEEDS}, value, picker_id)


def replay_controls(settings: Settings) -> html.Div:
    return html.Div(
        [
            html.Button(
                [icon("play"), "Play"],
                id="play",
                className="button",
                title="Replay the table as a stream",
            ),
            html.Button([icon("pause"), "Pause"], id="pause", className="button"),
            icon_button("step", "Step one row", "step", ""),
            html.Label("Replay speed", htmlFor="speed", className="unseen"),
            speed_picker(settings.speed, "speed"),
            html.Button("Whole table", id="stop", className="button", title="End the replay"),
        ],
        className="inline",
    )


def budget_slider(settings: Settings) -> html.Div:
    step = min(range(len(BUDGETS)), key=lambda at: abs(BUDGETS[at] - settings.budget))
    slider = dcc.Slider(
        0, len(BUDGETS) - 1, 1, value=step, marks=None, id="budget", updatemode="drag",
        allow_direct_input=False,
    )  # fmt: skip
    caption = html.Span(_budget_text(settings.budget), id="budget-text")
    hint = "A review budget: the oddest rows are circled even if the data is clean."
    return html.Div(
        [caption, slider],
        className="inline budget",
        title=hint,
        **attributes(data_slider="Share of rows to flag"),
    )


def _budget_text(share: float) -> list[Any]:
    return [html.Span(className="budget-kind"), html.Strong(f"{share * 100:g}%")]


def register(app: Dash, workspace: Workspace) -> None:
    def configure(review_id: str, **changes: Any) -> None:
        workspace.ask(review_id, "configure", changes=changes)
        poll()

    @app.callback(Input("detector", "value"), REVIEW, prevent_initial_call=True)
    def switch_detector(detector: str, review_id: str) -> None:
        configure(review_id, detector=detector)

    @app.callback(Input("budget", "value"), REVIEW, prevent_initial_call=True)
    def move_budget(step: int, review_id: str) -> None:
        set_props("budget-text", {"children": _budget_text(BUDGETS[step])})
        configure(review_id, budget=BUDGETS[step])

    @app.callback(Input("speed", "value"), REVIEW, prevent_initial_call=True)
    def change_speed(speed: float, review_id: str) -> None:
        configure(review_id, speed=speed)

    @app.callback(Input("retry-job", "n_clicks"), REVIEW, prevent_initial_call=True)
    def retry(_: int, review_id: str) -> None:
        configure(review_id)

    @app.callback(Input("cancel-job", "n_clicks"), REVIEW, prevent_initial_call=True)
    def cancel(_: int, review_id: str) -> None:
        workspace.ask(review_id, "cancel")
        poll()

    buttons = [Input(action, "n_clicks") for action in ("play", "pause", "step", "stop")]

    @app.callback(*buttons, REVIEW, prevent_initial_call=True)
    def steer_replay(*values: Any) -> None:
        workspace.ask(values[-1], "replay", action=ctx.triggered_id)
        poll()
