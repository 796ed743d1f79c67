"""A live stream: its figures, map, timeline and inbox beside the event being asked about.

assets/stream.mjs fills it in. Nothing here is redrawn by Dash while rows flow.
"""

from typing import Any

from dash import Dash, Input, ctx, html
from flask import request

from oddsift.service.live.plan import PLAYED, SOURCES, Plan
from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace
from oddsift.store.reviews import Record

from . import controls, label_panel, map_panel, remarks
from .links import link
from .shell import attributes, icon, menu, spacer

_SPANS = {1000: "1k", 10_000: "10k", 100_000: "100k", 1_000_000: "1M"}


def _tabs(name: str, title: str, options: dict[Any, str], chosen: Any) -> html.Div:
    buttons = [
        html.Button(text, **attributes(aria_pressed=str(value == chosen).lower(), data_value=value))
        for value, text in options.items()
    ]
    return html.Div(
        buttons, id=name, className="tabs", role="group", **attributes(aria_label=title)
    )


def _panel(name: str, heading: list[Any], *content: Any) -> html.Section:
    return html.Section([html.Header(heading), *content], id=name, className="panel")


def _how_to_send(record: Record) -> list[Any]:
    address = request.host_url.rstrip("/") + link(f"/api/reviews/{record.id}/rows")
    example = f"curl {address} \\\n  --json '{{\"temperature\": 21.5}}'"
    about = (
        "POST a JSON record, a list of them, JSON Lines, or CSV with a header. Rows are stored "
        "once the answer is 200. On 503, send them again. Where oddsift needs a login, add the "
        "header “Authorization: Bearer TOKEN”; for an account, `oddsift users token` prints one."
    )
    return [html.Pre(example, id="post-example"), html.P(about, className="muted")]


def _status_bar(record: Record, plan: Plan) -> html.Section:
    send = menu([icon("upload"), "Send rows"], _how_to_send(record), id="sending-help")
    notes = [html.Span("Notes"), html.Span(id="stream-problems", className="badge")]
    parts = [
        html.Button([icon("pause"), "Pause"], id="pause-stream", className="button"),
        html.Button([icon("play"), "Resume"], id="resume-stream", className="button primary"),
        html.Dl(id="stream-figures", title=f"{SOURCES[plan.source]}: {plan.title}"),
        send if plan.source == "http" else None,
        menu(notes, html.Div(id="stream-notes"), id="notes-menu"),
    ]
    return html.Section(parts, id="stream-status", className="panel")


def layout(record: Record) -> html.Main:
    settings = Settings(**record.settings)
    plan = Plan(**settings.stream or {})
    played = plan.source in PLAYED
    footer = [
        html.Label("Speed", htmlFor="speed", className="unseen") if played else None,
        controls.speed_picker(settings.speed, "speed") if played else None,
        spacer(),
        controls.budget_slider(settings),
    ]
    keys = {"threshold": "Threshold", "alert": "Event", "drift": "Drift"}
    legend = [html.Li([html.I(className=f"key {kind}"), text]) for kind, text in keys.items()]
    span = 10_000 if played and settings.speed > 300 else 1000
    timeline = _panel(
        "timeline-panel",
        [
            html.H2("Oddness"),
            html.Ul(legend, className="legend"),
            spacer(),
            _tabs("span", "Rows shown", _SPANS, span),
        ],
        html.Div(
            html.Canvas(
                id="timeline", role="img", **attributes(aria_label="Oddness of the latest rows")
            )
        ),
    )
    orders = {"oddest": "To review", "newest": "Newest"}
    inbox = _panel(
        "inbox-panel",
        [
            html.H2("Events"),
            html.Span(id="open-events", className="badge"),
            spacer(),
            _tabs("order", "Events shown", orders, "oddest"),
        ],
        html.Div(id="inbox"),
    )
    around = _panel("around-panel", [html.H2("Around this row")], html.Div(id="around"))
    panels = [
        _status_bar(record, plan),
        map_panel.layout(settings, footer=footer),
        timeline,
        inbox,
        around,
        label_panel.layout(),
        remarks.dialog(),
        html.Div(id="stream-trouble", className="problem", role="alert"),
    ]
    return html.Main(panels, id="stream", **attributes(data_review=record.id))


def register(app: Dash, workspace: Workspace) -> None:
    buttons = [Input(f"{action}-stream", "n_clicks") for action in ("pause", "resume")]

    @app.callback(*buttons, controls.REVIEW, prevent_initial_call=True)
    def steer(*values: Any) -> None:
        action = "pause" if ctx.triggered_id == "pause-stream" else "play"
        workspace.ask(values[-1], "replay", action=action)
