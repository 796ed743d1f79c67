"""The label panel. Its card and curve come from templates/ by way of assets/labelling.mjs."""

from dash import html

from .shell import attributes, icon

_KEYS = {
    "A": "Anomaly: show me more like this",
    "N": "Normal: show me fewer like this",
    "U": "Unsure: skip it, and learn nothing",
    "Z": "Undo the last answer",
    "?": "This help",
}


def _answer_button(label: str, key: str) -> html.Button:
    return html.Button(
        [label.capitalize(), html.Kbd(key)],
        className=f"button answer {label}",
        title=_KEYS[key],
        **attributes(data_action=label, aria_keyshortcuts=key),
    )


def layout() -> html.Section:
    undo = html.Button(
        [icon("undo"), html.Kbd("Z")],
        className="button answer undo",
        title=_KEYS["Z"],
        **attributes(data_action="undo", aria_label="Undo", aria_keyshortcuts="Z"),
    )
    buttons = [
        _answer_button("anomaly", "A"),
        _answer_button("normal", "N"),
        _answer_button("unsure", "U"),
    ]
    saved = [html.Strong(id="label-count"), html.Span(id="save-state", role="status")]
    return html.Section(
        [
            html.Div(id="candidate", **attributes(aria_live="polite")),
            html.Div([*buttons, undo], className="answers"),
            html.Div(
                [html.Div(saved, className="saved"), html.Div(id="progress")], className="tally"
            ),
        ],
        id="label-panel",
        className="panel",
        **attributes(aria_label="The row under review"),
    )


def help_dialog() -> html.Dialog:
    keys = [part for key, text in _KEYS.items() for part in (html.Dt(html.Kbd(key)), html.Dd(text))]
    about = (
        "Every answer is saved and teaches the model at once. Click any point on the map, or any "
        "row of the table, to answer for it instead. Scroll to zoom the map, drag to move it, and "
        "double-click to reset it. Nearby points are similar rows; those beyond the dotted frame "
        "are further out than they look."
    )
    close = html.Form(html.Button("Close", className="button"), method="dialog")
    return html.Dialog([html.H2("Keys"), html.Dl(keys), html.P(about), close], id="help")
