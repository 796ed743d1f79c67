"""Pieces that every page shares."""

import secrets
from typing import Any

from dash import html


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


def top_bar(*middle: Any) -> html.Header:
    brand = html.A([icon("logo"), "oddsift"], href="/", className="brand", title="All reviews")
    theme = icon_button("theme", "Switch between light and dark", "theme")
    return html.Header([brand, *middle, theme], className="top-bar")


def spacer() -> html.Div:
    return html.Div(className="spacer")


def toast(message: str) -> html.Div:
    # A new key restarts the fade, also for a repeated message.
    return html.Div(message, className="toast", key=secrets.token_hex(4))


def job_progress(job: dict[str, Any]) -> list[Any]:
    share: Any = {"value": str(job["share"])} if 0 < job["share"] < 1 else {}
    return [
        html.Strong(job["title"]),
        html.Span(job["stage"] if job["stage"] != job["title"] else "Starting", className="muted"),
        html.Progress(max="1", **share, **attributes(aria_label=job["title"])),
    ]


def missing(message: str) -> list[Any]:
    back = html.A("Back to your reviews", href="/", className="button primary")
    body = [html.H1("Nothing here"), html.P(message, className="muted"), back]
    return [top_bar(spacer()), html.Main(body, className="missing")]
