"""The Data page: what each column is used for, what was done to it, and further files."""

from typing import Any

from dash import ALL, Dash, Input, Output, ctx, dcc, html, set_props

from oddsift.service.settings import Settings
from oddsift.service.workspace import Workspace
from oddsift.store.reviews import Record
from oddsift.tables import Role

from . import importing
from .controls import REVIEW, poll
from .shell import attributes, card, choice, clicked, count, field, toast, upload_button

PAGE = 50
_ROLES = {
    Role.NUMBER: "Number",
    Role.CATEGORY: "Category",
    Role.ID: "ID",
    Role.TIME: "Time",
    Role.TEXT: "Free text",
    Role.LABEL: "Known label",
    Role.IGNORE: "Ignore",
}
_ROLE = {"type": "role", "name": ALL, "was": ALL}


def layout(record: Record) -> html.Main:
    size = f"{count(record.row_count, 'row')} · {count(record.column_count, 'column')}"
    pages = {
        at: f"Columns {at + 1:,}–{min(at + PAGE, record.column_count):,}"
        for at in range(0, record.column_count, PAGE)
    }
    paging = choice(pages, 0, "first-column")
    columns = card(
        "Columns",
        f"{size}. Rows are ranked by their numbers and categories. Labels survive any change.",
        html.Label([html.Span("Page", className="unseen"), paging], hidden=len(pages) == 1),
        html.Div(id="columns"),
    )
    answers = card(
        "Import answers",
        "From an export, or any table with an ID column and a label. Z undoes it.",
        upload_button("Choose a file", "answers-upload"),
    )
    clean = card(
        "Judge by another file",
        "A clean table shows what is normal, and the cut-off becomes a false-alarm rate. A saved "
        "review (.oddsift) brings all that it learnt.",
        html.Div(id="clean-name"),
        html.Div(
            [
                upload_button("Choose a clean table or saved review", "clean-upload"),
                html.Button("Stop using it", id="drop-clean", className="button", hidden=True),
            ],
            className="inline",
        ),
    )
    reading = card(
        "Read the file another way",
        "This opens a new review, and leaves this one as it is.",
        html.Div(id="reading-fields"),
        importing.problem(),
        importing.progress(),
        html.Button("Read it again", id="read-again", className="button"),
    )
    side = [card("What was done", "", html.Ul(id="notes")), html.Div(id="known-label")]
    return html.Main([columns, html.Div([*side, answers, clean, reading])], className="two-columns")


def _column(column: dict[str, Any], rows: int) -> html.Tr:
    name, role, blanks = column["name"], column["role"], column["blanks"]
    picker_id = {"type": "role", "name": name.encode().hex(), "was": role}
    picker = choice(_ROLES, role, picker_id, maxHeight=300)
    tallest = max(column["bars"], default=0) or 1
    bars = [
        html.I(style={"height": f"{100 * (bar / tallest) ** 0.5:.0f}%"}) for bar in column["bars"]
    ]
    about = [
        html.Strong(name),
        html.Span(column["summary"], className="muted clipped"),
        column["doubt"] and html.Span(column["doubt"], className="doubt"),
    ]
    share = f"{blanks / rows:.0%}" if blanks >= rows / 100 else "<1%"
    cells = [
        html.Th(html.Div(about), scope="row"),
        html.Td(html.Div(bars, className="bars")),
        html.Td(f"{blanks:,} ({share})" if blanks else "None", className="muted"),
        html.Td(html.Label([html.Span(f"Use of {name}", className="unseen"), picker])),
    ]
    return html.Tr(cells, **attributes(data_role=role, data_column=name))


def _doubts(names: list[str]) -> Any:
    """What the badge counts: in a wide table those columns may be far down, or on another page."""
    text = f"{count(len(names), 'column needs', 'columns need')} a look: {', '.join(names)}"
    return html.P(text, title=text, className="doubt clipped") if names else None


def _known_label(label: dict[str, Any] | None, chosen: str | None) -> Any:
    if label is None:
        return None
    found = count(label["anomalies"], "anomaly", "anomalies")
    value = dcc.Dropdown(label["values"], chosen, id="anomaly-value", placeholder="As above")
    return card(
        "Known label",
        f"{label['meaning']} That makes {found}. It only measures how the review is doing.",
        field("Anomalies have the value", value),
        html.Button("Teach the model these labels", id="use-known", className="button"),
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("columns", "children"),
        Input("shown-model", "data"),
        Input("first-column", "value"),
        REVIEW,
    )
    def draw(model: str | None, first: int, review_id: str) -> Any:
        if model is None:
            return None
        record = workspace.record(review_id)
        settings = Settings(**record.settings)
        profile = workspace.ask(review_id, "profile", start=first, stop=first + PAGE)
        notes = profile["notes"] or [
            f"The columns are prepared as those of {settings.clean['name']} were."
            if settings.clean
            else "Every column is used as it is, on a common scale."
        ]
        set_props("notes", {"children": [html.Li(note) for note in notes]})
        set_props("known-label", {"children": _known_label(profile["label"], settings.anomaly)})
        clean = settings.clean and ["In use: ", html.Strong(settings.clean["name"])]
        set_props("clean-name", {"children": clean})
        set_props("drop-clean", {"hidden": not clean})
        fields = importing.reading_fields(settings.reading, profile["sheets"])
        set_props("reading-fields", {"children": fields})
        head = html.Tr([html.Th(title) for title in ("Column", "Spread", "Blanks", "Used as")])
        rows = [_column(column, record.row_count) for column in profile["columns"]]
        table = html.Table([html.Thead(head), html.Tbody(rows)], className="plain")
        return [_doubts(profile["doubtful"]), table]

    @app.callback(Input(_ROLE, "value"), REVIEW, prevent_initial_call=True)
    def change_role(_: list[str], review_id: str) -> None:
        for picker in ctx.inputs_list[0]:
            if picker["value"] != picker["id"]["was"]:
                name = bytes.fromhex(picker["id"]["name"]).decode()
                workspace.ask(review_id, "set_role", name=name, role=picker["value"])
                poll()

    @app.callback(Input("anomaly-value", "value"), REVIEW, prevent_initial_call=True)
    def change_anomaly(value: str | None, review_id: str) -> None:
        if value != workspace.settings(review_id).anomaly:
            workspace.ask(review_id, "set_role", name=None, role=Role.LABEL, anomaly=value)
            poll()

    def import_answers(review_id: str, upload: dict[str, Any] | None) -> None:
        summary = workspace.ask(review_id, "import_answers", upload=upload)
        toast(summary)

    @app.callback(Input("use-known", "n_clicks"), REVIEW, prevent_initial_call=True)
    def use_known(_: int, review_id: str) -> None:
        if clicked():
            import_answers(review_id, None)

    @app.callback(Input("answers-upload", "data"), REVIEW, prevent_initial_call=True)
    def use_file(upload: dict[str, Any], review_id: str) -> None:
        import_answers(review_id, importing.checked(upload))

    @app.callback(
        Input("clean-upload", "data"),
        Input("drop-clean", "n_clicks"),
        REVIEW,
        prevent_initial_call=True,
    )
    def change_clean(upload: dict[str, Any], _: int, review_id: str) -> None:
        chosen = importing.checked(upload) if ctx.triggered_id == "clean-upload" else None
        workspace.ask(review_id, "set_clean", upload=chosen)
        poll()

    @app.callback(
        Input("read-again", "n_clicks"), REVIEW, importing.READING, prevent_initial_call=True
    )
    def read_again(_: int, review_id: str, __: list[Any]) -> None:
        name, reading = workspace.record(review_id).file_name, importing.reading_options()
        copy = {"id": workspace.copy_file(review_id), "name": name, "reading": reading}
        importing.start(copy, reload=True)
