"""Expert settings, one click away. The form is generated from the catalog."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update

from oddsift import catalog
from oddsift.detectors import Setting
from oddsift.errors import InputError
from oddsift.service.settings import BATCH, RECHECK, SEED, WINDOW, Settings
from oddsift.service.workspace import Workspace
from oddsift.streams.access import Allowed
from oddsift.streams.choices import KEEP, SPAN

from .controls import REVIEW, picker, poll
from .shell import close_menus, field, fresh, icon, menu

_GENERAL = (SEED, WINDOW, RECHECK)


def layout() -> html.Details:
    apply = html.Button("Apply", id="apply-settings", className="button primary")
    problem = html.Div(id="settings-error", className="problem", role="alert")
    parts = [html.Div(id="form"), dcc.Store(id="form-parts"), problem, apply]
    return menu([icon("sliders"), "Settings"], parts, id="settings")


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


def _form(settings: Settings, typed: dict[str, dict[str, Any]]) -> list[Any]:
    def fields_of(kind: catalog.Kind) -> list[Any]:
        values = settings.options_of(kind) | typed.get(kind, {})
        entry = catalog.entry(kind, getattr(settings, kind))
        return [_field(kind, setting, values) for setting in entry.settings]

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

    general = asdict(settings) | typed.get("general", {})
    batches = catalog.entry("strategy", settings.strategy).family == "batch"
    detector = [
        html.H2(catalog.entry("detector", settings.detector).title),
        *fields_of("detector"),
    ]
    return [
        *(_stream_fields(settings.stream | typed.get("stream", {})) if settings.stream else ()),
        *(() if settings.is_preset else detector),
        html.H2("Learning"),
        choice("learner", "How answers teach"),
        *fields_of("learner"),
        choice("strategy", "Which row is asked next"),
        *fields_of("strategy"),
        *([_field("general", BATCH, general)] if batches else []),
        html.H2("Seed and window" if settings.stream else "Seed and replay"),
        *(_field("general", setting, general) for setting in _GENERAL),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    choices = {"type": "choice", "kind": ALL}
    typed = State({"type": "setting", "group": ALL, "name": ALL}, "value")

    @app.callback(
        Output("form", "children"),
        Output("form-parts", "data"),
        Input("shown-model", "data"),
        Input("detector", "value"),
        Input(choices, "value"),
        State("form-parts", "data"),
        typed,
        REVIEW,
    )
    def draw(_: str, detector: str, picked: list[str], drawn: Any, *states: Any) -> Any:
        settings = workspace.settings(states[-1]).changed({"detector": detector})
        stored = asdict(settings) | {"budget": None, "speed": None}
        if choosing := isinstance(ctx.triggered_id, dict):
            settings = settings.changed(dict(zip(("learner", "strategy"), picked, strict=True)))
        elif drawn and drawn["stored"] == stored:
            return no_update  # A job that ends must not wipe what is being typed.
        parts: dict[str, Any] = {kind: getattr(settings, kind) for kind in catalog.CATALOG}
        # What was typed for one part stays while another part is chosen.
        groups = grouped(ctx.states_list[1]) if choosing else {}
        kept = {
            group: each for group, each in groups.items() if parts.get(group) == drawn.get(group)
        }
        # Without a new key, Dash loses the pickers' labels, which are components.
        return html.Div(_form(settings, kept), key=fresh()), parts | {"stored": stored}

    @app.callback(
        Output("settings-error", "children"),
        Input("apply-settings", "n_clicks"),
        State(choices, "value"),
        typed,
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
        close_menus()
        poll()
        return ""
