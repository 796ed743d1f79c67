"""Who may use the server: this machine without a login, or anyone who has the token."""

import hashlib
import hmac
import os
import re
import sys
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, g, redirect, render_template, request, session
from flask.sessions import SecureCookieSessionInterface

from oddsift.store.home import Home
from oddsift.store.owners import OPERATOR

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Any) -> bool:
        # Behind a proxy only the browser knows that it speaks HTTPS, and its Origin says so.
        return request.is_secure or (request.origin or "").startswith("https:")


def token_for(home: Home) -> str:
    token = os.environ.get("ODDSIFT_TOKEN")
    if not token:
        token = home.secret("token")
        print(f"Sign in to oddsift with this token: {token}", file=sys.stderr, flush=True)
    return token


def current_user() -> str:
    return g.user


def _refusal(message: str, status: int = 403) -> Response:
    return Response(message, status, mimetype="text/plain")


def _is_cross_site() -> bool:
    if request.origin is not None:
        return request.origin.partition("://")[2].lower() != request.host.lower()
    # Following a link from elsewhere is fine; being loaded into another site's page is not.
    foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
    return foreign and request.headers.get("Sec-Fetch-Mode") != "navigate"


def _sign_in(token: str) -> Any:
    """None for a request that is signed in, else the response that it gets."""

    def matches(given: str | None) -> bool:
        return hmac.compare_digest((given or "").strip().encode(), token.encode())

    bearer = request.authorization.token if request.authorization else None
    if session.get("signed_in") or matches(bearer):
        return None
    is_form = request.method == "POST" and request.mimetype == "application/x-www-form-urlencoded"
    given = request.form.get("token") if is_form else request.args.get("token")
    if matches(given):
        session["signed_in"] = session.permanent = True
        return redirect("/" + urlsplit(request.url).path.lstrip("/"), 303)
    if request.accept_mimetypes.best == "text/html":
        return render_template("login.html", wrong=given is not None), 401
    return _refusal("Sign in first: reload the page.", 401)


def guard(server: Flask, token: str | None) -> None:
    """Check every request. Without a token, only this machine's own names are served."""
    if token:
        server.secret_key = hashlib.sha256(b"oddsift cookies " + token.encode()).digest()
        server.session_interface = _Cookies()
        server.config.update(
            SESSION_COOKIE_NAME="oddsift",
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_REFRESH_EACH_REQUEST=False,
        )

    @server.before_request
    def check() -> Any:
        # A foreign name that resolves to loopback is how a web page would reach us (rebinding).
        if token is None and not _LOOPBACK.fullmatch(request.headers.get("Host", "")):
            return _refusal("This oddsift serves only localhost. Start it with --host for others.")
        if _is_cross_site():
            return _refusal("Requests from other sites are refused.")
        g.user = OPERATOR
        return _sign_in(token) if token else None

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
