"""Telling who sent a request: by account, by the server's token, or on a sign-in proxy's word."""

import hashlib
import hmac
import ipaddress
import logging
import os
import sys
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, redirect, render_template, request, session
from flask.sessions import SecureCookieSessionInterface

from oddsift.errors import InputError
from oddsift.store.accounts import LOCKOUT, Accounts, Failures, checked_name
from oddsift.store.home import Home
from oddsift.store.owners import OPERATOR

from .links import link

_WRONG = "That is not the right name and password, or token."
_LOCKED = f"Too many failed attempts. Try again in {LOCKOUT // 60} minutes."
_log = logging.getLogger(__name__)


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Any) -> bool:
        # Behind a proxy only the browser knows that it speaks HTTPS, and its Origin says so.
        return request.is_secure or (request.origin or "").startswith("https:")

    def get_cookie_path(self, app: Any) -> str:
        return request.script_root or "/"


def proxy_header() -> str:
    """The header in which a sign-in proxy names the user, if there is such a proxy."""
    return os.environ.get("ODDSIFT_USER_HEADER", "")


def _trusted_proxies() -> list[Any]:
    listed = os.environ.get("ODDSIFT_TRUSTED_PROXIES") or "127.0.0.1,::1"
    try:
        return [ipaddress.ip_network(each.strip()) for each in listed.split(",")]
    except ValueError as error:
        raise InputError(f"ODDSIFT_TRUSTED_PROXIES: {error}.") from error


def _token(home: Home) -> str:
    token = os.environ.get("ODDSIFT_TOKEN")
    if not token:
        token = home.secret("token")
        print(f"Sign in to oddsift with this token: {token}", file=sys.stderr, flush=True)
    return token


class Login:
    def __init__(self, server: Flask, home: Home) -> None:
        self._accounts, self._failures = Accounts(home.engine), Failures(home.engine)
        self._token, self._header, self._proxies = _token(home), proxy_header(), _trusted_proxies()
        # The token's holder must not be able to sign a cookie in another's name.
        server.secret_key = self._key = key = home.secret("cookies")
        self._token_stamp = hmac.new(key.encode(), self._token.encode(), hashlib.sha256).hexdigest()
        server.session_interface = _Cookies()
        server.config.update(
            SESSION_COOKIE_NAME="oddsift",
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=timedelta(days=14),
        )
        server.add_url_rule("/sign-out", "sign_out", self._sign_out, methods=["POST"])

    def user(self) -> str | None:
        """Who sent this request, if they are signed in."""
        if name := self._vouched_for():
            return name
        if (name := session.get("user")) is not None:
            stamp = self._token_stamp if name == OPERATOR else self._accounts.stamp(name)
            if stamp and session.get("stamp") == stamp:
                return name
        if token := request.authorization and request.authorization.token:
            if name := self._accounts.bearer_of(token, self._key):
                return name
            self._attempt(OPERATOR, token)
            return OPERATOR
        return None

    def challenge(self) -> Response:
        """The response for someone who is not signed in, and may be signing in."""
        posted = request.mimetype == "application/x-www-form-urlencoded"
        if posted and "password" in request.form:
            return self._sign_in(request.form.get("name", ""), request.form["password"])
        if "token" in (given := request.form if posted else request.args):
            return self._sign_in(None, given["token"])
        return self._ask("", 401)

    def _vouched_for(self) -> str | None:
        given = self._header and request.headers.get(self._header)
        if not given:
            return None
        try:
            sender = ipaddress.ip_address(request.remote_addr or "")
        except ValueError:
            return None
        if not any(sender in network for network in self._proxies):
            return None
        if self._accounts.stamp(name := checked_name(given)) is None:
            with suppress(InputError):  # Another request of theirs was first.
                self._accounts.add(name, None)
        return name

    def _attempt(self, name: str, secret: str) -> str:
        """The stamp for a cookie. A wrong secret ends the request, as do too many before it."""
        address = request.remote_addr or ""
        if self._failures.too_many(name, address):
            abort(self._ask(_LOCKED, 429))
        if name != OPERATOR:
            stamp = self._accounts.verify(name, secret)
        else:
            right = hmac.compare_digest(secret.strip().encode(), self._token.encode())
            stamp = self._token_stamp if right else None
        if stamp is None:
            self._failures.add(name, address)
            _log.warning("A login from %s failed.", address)
            abort(self._ask(_WRONG, 401))
        return stamp

    def _sign_in(self, given: str | None, secret: str) -> Any:
        try:
            name = OPERATOR if given is None else checked_name(given)
        except InputError:
            return self._ask(_WRONG, 401)
        stamp = self._attempt(name, secret)
        session.clear()
        session.update(user=name, stamp=stamp)
        session.permanent = True
        path = "/" if request.endpoint == "sign_out" else quote(request.path)
        return redirect(link("/" + path.lstrip("/")), 303)

    def _sign_out(self) -> Any:
        session.clear()
        return redirect(link("/"), 303)

    def _ask(self, problem: str, status: int) -> Response:
        if "text/html" in request.accept_mimetypes.values():
            named = bool(self._accounts.names()) and "token" not in request.form
            page = render_template(
                "login.html", problem=problem, named=named, name=request.form.get("name", "")
            )
            response = Response(page, status)
        else:
            text = problem or "Sign in first: reload the page."
            response = Response(text, status, mimetype="text/plain")
        if status == 429:
            response.headers["Retry-After"] = str(LOCKOUT)
        return response
