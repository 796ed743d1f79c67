"""Who may use the server: this machine without a login, or anyone who has signed in."""

import re
from typing import Any
from urllib.parse import unquote

from flask import Flask, Response, g, request

from oddsift.store.home import Home
from oddsift.store.owners import OPERATOR

from .login import Login
from .operations import is_open_health_check

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def current_user() -> str:
    return g.user


def _refusal(message: str, status: int = 403) -> Response:
    return Response(message, status, mimetype="text/plain")


def _is_cross_site() -> bool:
    if request.origin is not None:
        return request.origin.partition("://")[2].lower() != request.host.lower()
    # Following a link from elsewhere is fine; being loaded into another site's page is not.
    foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    followed = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    return foreign and not followed


def guard(server: Flask, home: Home, *, needs_login: bool) -> None:
    """Check every request. Without a login, only this machine's own names are served."""
    login = Login(server, home) if needs_login else None

    @server.before_request
    def check() -> Any:
        # A foreign name that resolves to loopback is how a web page would reach us (rebinding).
        if login is None and not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
            return _refusal("This oddsift serves only localhost. Start it with --host for others.")
        if _is_cross_site():
            return _refusal("Requests from other sites are refused.")
        if is_open_health_check():
            return None
        g.user = login.user() if login else OPERATOR
        if login and g.user is None:
            return login.challenge()
        # Tabs share one cookie, and answers must not be stored under whoever signed in last.
        drawn_for = request.headers.get("Oddsift-Page-User")
        if drawn_for is not None and unquote(drawn_for) != f"={g.user}":
            return _refusal("Someone else has signed in here since. Reload the page.", 409)
        return None

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
