"""The label panel. Its card and curve come from templates/ by way of assets/labelling.mjs."""

from dash import html

from .shell import attributes

_KEYS = {
    "A": "Anomaly: show me more like this",
    "N": "Normal: show me fewer like this",
    "U": "Unsure: skip it, and learn nothing",
    "Z": "Undo the last answer",
    "D": "Something different from what you have seen",
    "M": "Make a note on this row, or name its kind",
    "?": "This help",
}
_OTHERS = [("undo", "Undo", "Z"), ("discover", "Something different", "D"), ("note", "Note", "M")]


def _answer_button(label: str, key: str) -> html.Button:
    return html.Button(
        [label.capitalize(), html.Kbd(key)],
        className=f"button answer {label}" + " filled" * (label != "unsure"),
        title=_KEYS[key],
        **attributes(data_action=label, aria_keyshortcuts=key),
    )


def layout() -> html.Section:
    others = [
        html.Button(
            [title, html.Kbd(key)],
            className="button quiet",
            title=_KEYS[key],
            **attributes(data_action=action, aria_keyshortcuts=key),
        )
        for action, title, key in _OTHERS
    ]
    buttons = [
        _answer_button("anomaly", "A"),
        _answer_button("normal", "N"),
        _answer_button("unsure", "U"),
    ]
    saved = [
        html.Strong(id="label-count"),
        html.Span(id="save-state", role="status"),
        html.Span(id="learning-state", role="status", className="muted"),
        html.Div(id="learning-bar", className="busy", hidden=True),
    ]
    return html.Section(
        [
            html.Div(id="candidate", **attributes(aria_live="polite")),
            html.Div(id="advice"),
            html.Div(buttons, className="answers"),
            html.Div(others, className="others"),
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
        "double-click to reset it. Shift-drag selects rows, to answer for all at once. "
        "Nearby points are similar rows; those beyond the dotted frame "
        "are further out than they look."
    )
    close = html.Form(html.Button("Close", className="button"), method="dialog")
    return html.Dialog([html.H2("Keys"), html.Dl(keys), html.P(about), close], id="help")
