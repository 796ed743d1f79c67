"""The form that connects a stream."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props

from oddsift.errors import InputError, UnavailableError
from oddsift.service.live.plan import PLAYED, SOURCES
from oddsift.service.settings import WINDOW
from oddsift.service.workspace import MAX_NAME, Workspace
from oddsift.streams import choices
from oddsift.streams.access import Allowed

from . import controls, importing, settings_panel
from .links import go
from .shell import attributes, choice, described, field, options_of, spacer, top_bar, upload_button

_ABOUT = {
    "generator": "Made-up rows with hidden anomalies, to try things out",
    "replay": "Play a table of yours at any speed",
    "file": "Follow a CSV or JSON Lines file as it is written",
    "http": "Other programs send rows to an address",
    "mqtt": "Subscribe to a topic of a broker",
}
_FIELDS = {"type": "connect", "group": ALL, "name": ALL}


def _id(name: str, group: str = "stream") -> dict[str, str]:
    return {"type": "connect", "group": group, "name": name}


def _only(sources: tuple[str, ...], *content: Any) -> html.Div:
    """Shown for these sources alone, by assets/stream.css."""
    return html.Div(list(content), **attributes(data_for=" ".join(sources)))


def _not_allowed(what: str, option: str) -> html.P:
    how = html.Code(f"oddsift serve {option}")
    return html.P([f"No {what} is allowed yet. Start the server with ", how], className="problem")


def _source_fields(allowed: Allowed) -> list[Any]:
    folders = ", ".join(map(str, allowed.folders))
    path = field("File", dcc.Input("", id=_id("path"), placeholder="readings.csv"), f"In {folders}")
    brokers = {broker.address: broker.address for broker in allowed.brokers}
    topic = dcc.Input("", id=_id("topic"), placeholder="plant/+/sensors")
    mqtt = [
        field("Broker", choice(brokers, next(iter(brokers), None), _id("broker"))),
        field("Topic", topic, "Each message is a JSON record, a list of them, or a number."),
    ]
    shares = {0: "None", 0.002: "0.2% of the rows", 0.01: "1% of the rows", 0.05: "5% of the rows"}
    kinds = {"all": "All five"} | {kind: kind.capitalize() for kind in choices.KINDS}
    drifts = {drift: drift.capitalize() for drift in choices.DRIFTS}
    table = [html.Span(["Table", html.Small(id="replay-name", className="muted")]),
             upload_button("Choose a file", "replay-file")]  # fmt: skip
    return [
        _only(("replay",), html.Div(table, className="field")),
        _only(("file",), path if folders else _not_allowed("folder", "--allow-folder PATH")),
        _only(("mqtt",), *(mqtt if brokers else [_not_allowed("broker", "--allow-broker HOST")])),
        _only(("http",), html.P("The next page gives the address to send to.", className="muted")),
        _only(
            PLAYED,
            field("Speed", controls.speed_picker(300, _id("speed", "general"))),
            field("Inject anomalies", choice(shares, 0.01, _id("share")), "Hidden from the model."),
            field("Of which kinds", choice(kinds, "all", _id("kinds"))),
            field("Inject drift", choice(drifts, "none", _id("drift")), choices.DRIFT.help),
        ),
    ]


def layout() -> list[Any]:
    sources = options_of({name: described(title, _ABOUT[name]) for name, title in SOURCES.items()})
    series = {0: "Rows stand alone", choices.ROLLING_SPAN: "Rows are a time series"}
    method = {False: "Automatic", True: choices.PUBLISHED.title}
    window = dcc.Input(str(choices.DEFAULT_WINDOW), id=_id("window", "general"))
    more = [
        field("Name", dcc.Input("", id="stream-name", maxLength=MAX_NAME, placeholder="automatic")),
        field("Method", choice(method, False, _id("published")), "The preset holds 300 rows."),
        field(WINDOW.title, window, WINDOW.help),
        *settings_panel.stream_texts({}, _id),
        field(
            choices.KEEP.title,
            dcc.Input(str(choices.KEEP.default), id=_id("keep_mb")),
            choices.KEEP.help,
        ),
    ]
    form = [
        *_source_fields(Allowed.from_environment()),
        field(
            "Order",
            choice(series, 0, _id("span")),
            "In a time series, jumps, level shifts and stuck values stand out too.",
        ),
        html.Details([html.Summary("More options"), *more]),
        html.Div(id="connect-error", className="problem", role="alert"),
        html.Button("Start the stream", id="connect", className="button primary"),
    ]
    body = [
        html.H1("Connect a stream"),
        html.P("It keeps running when you close this tab, and after a restart.", className="lead"),
        html.Div(
            [
                dcc.RadioItems(sources, "generator", id="source"),
                html.Div(
                    form,
                    id="connect-form",
                    className="panel",
                    **attributes(data_source="generator"),
                ),
            ],
            className="connect",
        ),
    ]
    return [top_bar(spacer()), html.Main(body, className="home")]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("source", "value"), prevent_initial_call=True)
    def choose_source(source: str) -> None:
        set_props("connect-form", {"data-source": source})
        set_props("connect-error", {"children": ""})
        set_props(_id("share"), {"value": 0.01 if source == "generator" else 0})

    @app.callback(Input("replay-file", "data"), prevent_initial_call=True)
    def name_file(upload: dict[str, Any]) -> None:
        set_props("replay-name", {"children": importing.checked(upload)["name"]})

    @app.callback(
        Output("connect-error", "children"),
        Input("connect", "n_clicks"),
        State("source", "value"),
        State("stream-name", "value"),
        State("replay-file", "data"),
        State(_FIELDS, "value"),
        running=[(Output("connect", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def connect(_: int, source: str, name: str, upload: dict[str, Any] | None, __: Any) -> str:
        groups = settings_panel.grouped(ctx.states_list[-1])
        changes = groups["general"] | {"stream": groups["stream"] | {"source": source}}
        try:
            if source != "replay":
                review_id = workspace.start_stream(name or "", changes)
            elif upload:
                review_id = workspace.start_stream(
                    importing.checked(upload)["name"], changes, upload["id"]
                )
                if name.strip():
                    workspace.rename(review_id, name)
            else:
                raise InputError("Choose the file to replay.")
        except (InputError, UnavailableError) as error:
            return str(error)
        go(f"/review/{review_id}")
        return ""
