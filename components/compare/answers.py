"""The tab for the analyst's own answers: where each detector ranks them, and the blind round."""

import math
import secrets
from typing import Any

from dash import ALL, Dash, Input, ctx, html, set_props

from oddsift.service.workspace import Workspace

from .. import charts
from ..charts import ANOMALY, NORMAL, Json, axis, chart, figure, names_axis, row_marks
from ..controls import REVIEW
from ..shell import again, attributes, clicked, count, icon, spacer

_MARKS = {
    "anomaly": ("Anomaly", -0.16, {"symbol": "diamond", "size": 7, "color": ANOMALY}),
    "normal": ("False alarm", 0.16, {"symbol": "square", "size": 6, "color": NORMAL}),
}


def start_button(rounds: Json, place: str) -> html.Button:
    words = "Another blind round" if rounds["finished"] else "Start a blind round"
    label = f"{words} · {count(rounds['waiting'], 'row')}"
    return _button(label, "start", "primary", {"uid": place})


def _invitation(rounds: Json | None) -> html.Div:
    about = (
        "A few rows are drawn at random from each detector’s outliers, and you judge them without "
        "knowing whose they are. Your answers count in the review too."
    )
    if rounds is None:
        action: Any = html.Span("Ready once every detector has run.", className="muted")
    elif not rounds["waiting"]:
        action = html.Span("All of their outliers have an answer.", className="muted")
    else:
        action = start_button(rounds, "tab")
    pitch = [html.H3("A fair test"), html.P(about, className="muted about")]
    return html.Div([html.Div(pitch), action], className="invitation")


def _button(
    content: Any, action: str, kind: str, card: Json | None = None, **more: Any
) -> html.Button:
    """The id carries the row on screen, so an answer can never land on another."""
    state = {"row": -1, "round": -1, "given": 0, "uid": ""} | (card or {})
    return html.Button(
        content, id={"type": "blind", "action": action} | state, className=f"button {kind}", **more
    )


def _interval(each: Json, key: str, form: str) -> html.Td:
    if each.get(key) is None:
        return html.Td("–")
    span = f" {each[f'{key}_low']:{form}}–{each[f'{key}_high']:{form}}"
    return html.Td([format(each[key], form), html.Small(span, className="muted")])


def answers(view: Json) -> Any:
    series = view["series"]
    if not any(each[label]["rows"] for each in series for label in _MARKS):
        about = "Once you have answered some rows, this shows where each detector ranks them."
        return [_invitation(view["rounds"]), charts.empty("No answers yet", about)]
    traces = [
        row_marks(
            each[label]["rows"],
            each[label]["ranks"],
            [at + shift] * len(each[label]["rows"]),
            marker | {"opacity": 0.75},
            name=name,
            legendgroup=name,
            showlegend=at == 0,
        )
        for at, each in enumerate(series)
        for label, (name, shift, marker) in _MARKS.items()
    ]
    reach = [-0.08, math.log10(view["rows"]) + 0.08]
    ranks = axis("Rank; 1 is oddest", type="log", range=reach, dtick=1, tickformat=",")
    names = names_axis(each["title"] for each in series)
    drawn = figure(traces, xaxis=ranks, yaxis=names, showlegend=True)
    about = (
        "A good detector keeps anomalies left of false alarms. But one model chose the rows of "
        "your review, so its anomalies and its mistakes are over-represented here."
    )
    rows = [
        [
            html.Th(each["title"], scope="row"),
            *(
                html.Td("–" if each[key] is None else f"{each[key]:,.0f}")
                for key in ("anomaly_median_rank", "false_alarm_median_rank")
            ),
            _interval(each, "answers_auc", ".2f"),
            _interval(each, "blind_precision", ".0%"),
        ]
        for each in series
    ]
    titles = ["With 95% intervals", "Median anomaly", "Median false alarm", "AUC", "Blind round"]
    height = 76 + 28 * len(series)
    return [
        _invitation(view["rounds"]),
        chart("Where each detector ranks your answers", about, drawn, height, "answers"),
        charts.table(titles, rows),
    ]


def _card(shown: Json, given: int) -> list[Any]:
    state = {"row": shown["row"], "round": shown["finished"], "given": given}
    state["uid"] = secrets.token_hex(8)

    def key(words: Any, action: str, letter: str, **more: Any) -> html.Button:
        more |= attributes(aria_keyshortcuts=letter)
        return _button([words, html.Kbd(letter)], action, f"answer {action}", state, **more)

    fields = [
        [html.Th(name, scope="row"), html.Td(cell), html.Td(usual, className="muted")]
        for name, cell, usual in shown["fields"]
    ]
    buttons = [key(label.capitalize(), label, label[0].upper()) for label in (*_MARKS, "unsure")]
    buttons.append(key(icon("undo"), "undo", "Z", disabled=not given, title="Undo"))
    head = [
        html.H2("Is this row an anomaly?"),
        html.Span(f"{shown['waiting']:,} to go", className="muted", role="status"),
        spacer(),
        _button("Finish later", "stop", "quiet"),
    ]
    values = charts.table(["Column", "This row", "Nine rows in ten"], fields)
    return [
        html.Header(head),
        html.Div(values, id="blind-row", tabIndex=0, **attributes(data_row=shown["row"])),
        html.Div(buttons, className="answers"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    buttons = dict.fromkeys(("action", "row", "round", "given", "uid"), ALL) | {"type": "blind"}

    @app.callback(Input(buttons, "n_clicks"), REVIEW, prevent_initial_call=True)
    def play(_: list[int], review_id: str) -> None:
        if not clicked():
            return
        pressed = ctx.triggered_id
        action, given = pressed["action"], pressed["given"]
        if action not in ("start", "stop"):
            undo = action == "undo"
            event = {"undo": True} if undo else {"rows": [pressed["row"]], "label": action}
            events = [event | {"id": f"{pressed['uid']}-{action}"}]
            workspace.ask(review_id, "answer", events=events, showing=None)
            given += -1 if undo else 1
        shown = workspace.ask(review_id, "comparison_view", name="blind")
        over = shown["row"] is None or action == "stop" or 0 <= pressed["round"] < shown["finished"]
        set_props("blind", {"children": None if over else _card(shown, given)})
        if over:
            again("compare-poll")
