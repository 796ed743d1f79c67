"""Pieces that every page shares."""

import secrets
from collections.abc import Mapping
from typing import Any

from dash import ctx, dcc, html, set_props
from flask import session

from oddsift.tables.limits import MAX_BYTES

from .access import current_user
from .links import link


def attributes(**values: Any) -> dict[str, Any]:
    """`aria_label="x"` as `{"aria-label": "x"}`, for Dash's wildcard properties."""
    return {name.replace("_", "-"): value for name, value in values.items()}


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def icon(name: str) -> html.Span:
    return html.Span(className=f"icon icon-{name}", **attributes(aria_hidden="true"))


def icon_button(name: str, title: str, button_id: Any, kind: str = "quiet") -> html.Button:
    return html.Button(
        icon(name),
        id=button_id,
        title=title,
        className=f"button square {kind}",
        **attributes(aria_label=title),
    )


def menu(summary: list[Any], content: Any, kind: str = "", **properties: Any) -> html.Details:
    """A button that opens a panel below itself."""
    return html.Details(
        [html.Summary(summary, className=f"button {kind}"), html.Div(content, className="sheet")],
        className="menu",
        **properties,
    )


def field(title: str, control: Any, hint: str = "") -> html.Label:
    caption = html.Span([title, html.Small(hint, className="muted")])
    return html.Label([caption, control], className="field")


def options_of(titles: Mapping[Any, Any]) -> Any:
    """A control's options. Given a dict, Dash would turn every value into text."""
    return [{"label": title, "value": value} for value, title in titles.items()]


def choice(titles: Mapping[Any, Any], value: Any, control_id: Any, **more: Any) -> dcc.Dropdown:
    """A short list, of which exactly one is chosen."""
    more = {"clearable": False, "searchable": False} | more
    return dcc.Dropdown(options_of(titles), value, id=control_id, **more)


def described(title: str, about: str) -> html.Span:
    """An option with a line under it."""
    return html.Span([html.Strong(title), html.Small(about)], className="choice")


def card(title: str, text: str, *content: Any) -> html.Section:
    about = [html.P(text, className="muted")] if text else []
    return html.Section([html.H2(title), *about, *content], className="panel card")


def nothing(text: str, **properties: Any) -> html.P:
    """What stands in for a panel's content while it has none."""
    return html.P(text, className="muted nothing", **properties)


def upload_button(content: Any, store: str, **properties: Any) -> html.Label:
    """Lets the user choose a file. assets/upload.mjs sends it, and reports to `store`."""
    properties = {"className": "button"} | properties
    properties |= attributes(data_upload=store, data_limit=MAX_BYTES)
    parts = content if isinstance(content, list) else [content]
    return html.Label([*parts, dcc.Store(id=store)], **properties)


def clicked() -> bool:
    """False when a callback fires only because its buttons were drawn."""
    return any(trigger["value"] for trigger in ctx.triggered)


def _account() -> Any:
    name = current_user()
    if not (name or session):
        return None
    content: list[Any] = [html.P(["Signed in ", html.Strong(f"as {name}" if name else "by token")])]
    if session:  # A sign-in proxy has its own way out.
        button = html.Button("Sign out", className="button")
        content.append(html.Form(button, action=link("/sign-out"), method="POST"))
    initial = html.Span((name or "•")[0].upper(), **attributes(aria_hidden="true"))
    summary = [initial, html.Span("Your account", className="unseen")]
    return menu(summary, content, "square", id="account", title=name)


def top_bar(*middle: Any) -> html.Header:
    brand = html.A(
        [icon("logo"), "oddsift"], href=link("/"), className="brand", title="All reviews"
    )
    theme = icon_button("theme", "Switch between light and dark", "theme")
    return html.Header(
        [brand, *middle, theme, _account()],
        className="top-bar",
        **attributes(data_user=current_user()),
    )


def spacer() -> html.Div:
    return html.Div(className="spacer")


def fresh() -> str:
    """A value that no property has had, for changing one whose change is the message."""
    return secrets.token_hex(4)


def again(store: str, **data: Any) -> None:
    """Run the callbacks that listen to `store`."""
    set_props(store, {"data": data | {"again": fresh()}})


def close_menus() -> None:
    set_props("revision", {"data-close-menus": fresh()})


def toast(message: str) -> None:
    # A new key restarts the fade, also for a repeated message.
    set_props("toasts", {"children": html.Div(message, className="toast", key=fresh())})


def job_progress(job: dict[str, Any]) -> list[Any]:
    share: Any = {"value": str(job["share"])} if 0 < job["share"] < 1 else {}
    return [
        html.Strong(job["title"]),
        html.Span(job["stage"] if job["stage"] != job["title"] else "Starting", className="muted"),
        html.Progress(max="1", **share, **attributes(aria_label=job["title"])),
    ]


def missing(message: str) -> list[Any]:
    back = html.A("Back to your reviews", href=link("/"), className="button primary")
    body = [html.H1("Nothing here"), html.P(message, className="muted"), back]
    return [top_bar(spacer()), html.Main(body, className="missing")]
