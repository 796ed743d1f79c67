"""Expert settings, one click away. The form is generated from the catalog."""

import secrets
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props

from oddsift import catalog
from oddsift.detectors import Setting
from oddsift.errors import InputError
from oddsift.service.settings import BATCH, RECHECK, SEED, WINDOW, Settings
from oddsift.service.workspace import Workspace
from oddsift.streams.access import Allowed
from oddsift.streams.choices import KEEP, SPAN

from .controls import REVIEW, picker, poll
from .shell import field, icon, menu

_GENERAL = (SEED, WINDOW, RECHECK)


def layout() -> html.Details:
    apply = html.Button("Apply", id="apply-settings", className="button primary")
    problem = html.Div(id="settings-error", className="problem", role="alert")
    return menu([icon("sliders"), "Settings"], [html.Div(id="form"), problem, apply], id="settings")


def _field(group: str, setting: Setting, values: dict[str, Any]) -> html.Label:
    field_id = {"type": "setting", "group": group, "name": setting.name}
    value = values.get(setting.name, setting.default)
    control: Any
    if setting.kind in ("choice", "bool"):
        choices: Any = list(setting.choices) or {"true": "Yes", "false": "No"}
        control = dcc.Dropdown(
            choices, str(value).lower(), id=field_id, clearable=False, searchable=False
        )
    else:
        control = dcc.Input(
            "" if value is None else str(value), id=field_id, placeholder="automatic"
        )
    return field(setting.title, control, setting.help)


def _fields_of(kind: catalog.Kind, settings: Settings) -> list[Any]:
    entry = catalog.entry(kind, getattr(settings, kind))
    return [_field(kind, setting, settings.options_of(kind)) for setting in entry.settings]


def stream_texts(plan: dict[str, Any], field_id: Callable[[str], Any]) -> list[html.Label]:
    hosts = ", ".join(Allowed.from_environment().webhooks)
    texts = {
        "label": ("Known-label column", "It only evaluates.", "automatic"),
        "ignore": ("Columns to leave out", "With commas between them.", "none"),
        "webhook": (
            "Webhook",
            f"Gets each new event. Allowed: {hosts}." if hosts else "Needs --allow-webhook.",
            "https://…",
        ),
    }
    return [
        field(title, dcc.Input(plan.get(name, ""), id=field_id(name), placeholder=empty), hint)
        for name, (title, hint, empty) in texts.items()
    ]


def grouped(states: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The values of a form's fields, by the `group` and `name` in their ids."""
    groups: dict[str, dict[str, Any]] = {}
    for each in states:
        groups.setdefault(each["id"]["group"], {})[each["id"]["name"]] = each.get("value")
    return groups


def _stream_fields(plan: dict[str, Any]) -> list[Any]:
    texts = stream_texts(plan, lambda name: {"type": "setting", "group": "stream", "name": name})
    return [html.H2("Stream"), *(_field("stream", each, plan) for each in (SPAN, KEEP)), *texts]


def _form(settings: Settings) -> list[Any]:
    def choice(kind: catalog.Kind, title: str) -> html.Label:
        def obstacle(name: str) -> str | None:
            """The catalog words it for the command line; the page knows detectors by title."""
            wanted = {"learner": None, "strategy": None, kind: name}
            if not catalog.obstacle(settings.detector, **wanted):
                return None
            detectors = catalog.CATALOG["detector"].items()
            able = [each.title for key, each in detectors if not catalog.obstacle(key, **wanted)]
            return f"Needs a detector that fits a boundary to your answers: {'; '.join(able)}."

        field_id = {"type": "choice", "kind": kind}
        return field(title, picker(kind, getattr(settings, kind), field_id, obstacle))

    batches = catalog.entry("strategy", settings.strategy).family == "batch"
    detector = [
        html.H2(catalog.entry("detector", settings.detector).title),
        *_fields_of("detector", settings),
    ]
    return [
        *(_stream_fields(settings.stream) if settings.stream else ()),
        *(() if settings.is_preset else detector),
        html.H2("Learning"),
        choice("learner", "How answers teach"),
        *_fields_of("learner", settings),
        choice("strategy", "Which row is asked next"),
        *_fields_of("strategy", settings),
        *([_field("general", BATCH, asdict(settings))] if batches else []),
        html.H2("Seed and window"),
        *(_field("general", setting, asdict(settings)) for setting in _GENERAL),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    choices = {"type": "choice", "kind": ALL}

    @app.callback(
        Output("form", "children"),
        Input("shown-model", "data"),
        Input(choices, "value"),
        REVIEW,
    )
    def draw(_: int, picked: list[str], review_id: str) -> html.Div:
        settings = workspace.settings(review_id)
        if ctx.triggered_id and ctx.triggered_id != "shown-model":
            settings = settings.changed(dict(zip(("learner", "strategy"), picked, strict=True)))
        # Without a new key, Dash loses the pickers' labels, which are components.
        return html.Div(_form(settings), key=secrets.token_hex(4))

    @app.callback(
        Output("settings-error", "children"),
        Input("apply-settings", "n_clicks"),
        State(choices, "value"),
        State({"type": "setting", "group": ALL, "name": ALL}, "value"),
        REVIEW,
        prevent_initial_call=True,
    )
    def apply(_: int, picked: list[str], __: list[Any], review_id: str) -> str:
        groups = grouped(ctx.states_list[1])
        changes = groups.pop("general") | dict(zip(("learner", "strategy"), picked, strict=True))
        if "stream" in groups:
            changes["stream"] = groups.pop("stream")
        try:
            workspace.ask(review_id, "configure", changes=changes | {"options": groups})
        except InputError as error:
            return str(error)
        set_props("revision", {"data-close-menus": str(_)})
        poll()
        return ""
