"""The left of the Compare page: the verdict, the leaderboard and what is being compared."""

from typing import Any

from dash import dcc, html

from oddsift.catalog import CATALOG

from ..charts import Json, colour, csv_button, swatch
from ..shell import attributes, count, field, icon, menu, options_of, spacer
from . import progress
from .answers import start_button

MODES = {
    "outlier": ("Whole table", "Outlier mode: each detector is fitted on the rows that it ranks."),
    "novelty": (
        "Held-out rows",
        "Novelty mode: each is fitted on half of the normal rows, and tested on all the others.",
    ),
    "stream": ("Stream", "One replay in file order: each row is scored before it is learnt."),
}
_NUMBERS = {
    "top": ("Top rows", "How many of its oddest rows count as a detector’s outliers."),
    "seeds": ("Seeds", "More runs show how much of a lead is luck."),
    "window": ("Stream window", "Rows that a detector holds during a replay."),
}
NUMBERS = tuple(_NUMBERS)
_MOST_COLUMNS = 4


def _setup() -> html.Details:
    detectors = CATALOG["detector"].values()
    options = options_of({d.name: html.Span(d.title, title=d.summary) for d in detectors})
    numbers = [
        field(title, dcc.Input("", id=f"compare-{name}", placeholder="automatic"), hint)
        for name, (title, hint) in _NUMBERS.items()
    ]
    form = [
        html.H2("Detectors"),
        dcc.Checklist(options, [], id="contenders"),
        *numbers,
        html.Div(id="compare-error", className="problem", role="alert"),
        html.Button("Compare", id="run-comparison", className="button primary"),
    ]
    return menu([icon("sliders"), "Choose detectors"], form, id="compare-setup")


def layout() -> html.Div:
    steering = [
        html.Button("Cancel", id="cancel-comparison", className="button small"),
        html.Button("Carry on", id="resume-comparison", className="button small"),
    ]
    verdict = html.Div(html.H2("Comparing detectors…"), id="verdict", role="status")
    modes = html.Div(
        id="modes", className="segments", role="group", **attributes(aria_label="How to test")
    )
    tools = [modes, spacer(), csv_button("leaderboard", "the leaderboard"), _setup()]
    board = [
        html.Div(tools, className="inline"),
        html.Div(id="board"),
        progress.layout("compare", *steering),
    ]
    return html.Div([html.Section(part, className="panel card") for part in (verdict, board)])


def verdict(board: Json) -> list[Any]:
    said = board["verdict"]
    if board["job"]["state"] == "running" and not any(row["place"] for row in board["rows"]):
        said = {"headline": "Comparing detectors…", "detail": "Each appears as it finishes."}
    parts = [html.H2(said["headline"]), html.P(said["detail"], className="muted")]
    settled = board["basis"] == "blind" and sum(row["close"] for row in board["rows"]) == 1
    if (rounds := board["rounds"]) and rounds["waiting"] and not settled:
        return [*parts, start_button(rounds, "verdict")]
    return parts


def modes(board: Json) -> list[html.Button]:
    return [
        html.Button(
            title,
            id={"type": "mode", "name": name, "in": "board"},
            title=about if board["labelled"] or name != "novelty" else "This needs known labels.",
            disabled=name == "novelty" and not board["labelled"],
            **attributes(aria_pressed=str(name == board["choices"]["mode"]).lower()),
        )
        for name, (title, about) in MODES.items()
    ]


def _lead_cell(cell: Json, series: int) -> html.Td:
    """The figure that orders the board, over a bar with its range."""
    if cell["value"] is None or not 0 <= cell["value"] <= 1:
        return html.Td(cell["text"])
    marks: list[Any] = [
        html.I(style={"width": f"{cell['value']:.1%}", "background": colour(series)})
    ]
    if cell["span"]:
        span = {"left": f"{cell['low']:.1%}", "width": f"{cell['high'] - cell['low']:.1%}"}
        marks.append(html.B(style=span))
    span_text = html.Small(cell["span"], className="muted")
    return html.Td([html.Strong(cell["text"]), html.Div(marks, className="meter"), span_text])


def _row(row: Json, board: Json, width: int) -> html.Tr:
    name, cells = row["detector"], row["cells"][:width]
    title = html.Th(
        html.Div([swatch(row["series"]), row["title"]]),
        scope="row",
        title=CATALOG["detector"][name].summary,
    )
    ran = any(cell["value"] is not None for cell in row["cells"])
    if row["error"] and not ran:
        figures = [html.Td(f"Failed: {row['error']}", colSpan=width + 1, className="failure")]
    elif not ran:
        waits = "Waiting…" if board["job"]["state"] == "running" else "Not run"
        figures = [html.Td(waits, colSpan=width + 1, className="muted failure")]
    else:
        # A switch is advised only on good evidence that the leader beats the detector in use.
        as_good = any(
            each["close"] for each in board["rows"] if each["detector"] == board["in_use"]
        )
        advised = row["place"] == 1 and board["basis"] != "planted" and not as_good
        action: Any = html.Button(
            "Use this one",
            id={"type": "adopt", "name": name},
            className="button small" + (" primary" if advised else ""),
            **attributes(aria_description=row["title"]),
        )
        if name == board["in_use"]:
            action = html.Span("In use", className="chip")
        plain = [
            html.Td([cell["text"], html.Small(cell["span"], className="muted")]) for cell in cells
        ]
        lead = plain[0] if board["basis"] == "none" else _lead_cell(cells[0], row["series"])
        figures = [lead, *plain[1:], html.Td(action)]
    near = "≈" if row["close"] and row["place"] > 1 else ""
    place = html.Td(f"{row['place'] or ''}{near}", className="muted")
    return html.Tr([place, title, *figures], key=name, **attributes(data_detector=name))


def leaderboard(board: Json) -> list[Any]:
    columns, choices = board["columns"][:_MOST_COLUMNS], board["choices"]
    head = [html.Th(html.Span("Place", className="unseen")), html.Th("Detector")]
    head += [html.Th(column["title"], title=column["meaning"]) for column in columns]
    head.append(html.Th(html.Span("Use", className="unseen")))
    rows = [_row(row, board, len(columns)) for row in board["rows"]]
    notes = [MODES[choices["mode"]][1]]
    if choices["seeds"] > 1 and board["basis"] != "none":
        notes.append(f"Ranges are over {choices['seeds']} seeds.")
    if any(column["ends"] == ["low", "high"] for column in columns):
        notes.append("Those from your answers are 95% intervals.")
    if any(row["close"] and row["place"] > 1 for row in board["rows"]):
        notes.append("≈ marks one that is too close to the leader to call.")
    if board["unlabelled"]:
        notes.append(f"{count(board['unlabelled'], 'row')} with no label are not measured.")
    notes += [
        f"A later run of {row['title']} failed: {row['error']}"
        for row in board["rows"]
        if row["error"] and any(cell["value"] is not None for cell in row["cells"])
    ]
    terms = [part for c in columns for part in (html.Dt(c["title"]), html.Dd(c["meaning"]))]
    return [
        html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="plain figures"),
        html.P(" ".join(notes), className="muted about"),
        html.Details([html.Summary("What the columns mean"), html.Dl(terms)], className="terms"),
    ]
