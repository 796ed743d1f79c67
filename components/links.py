"""Addresses of our own pages and routes, which a proxy may serve under a prefix."""

import os
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from dash import set_props
from flask import request

from oddsift.errors import InputError


def link(path: str) -> str:
    """The address that a browser needs for `path`. In scripts, `call` and `link` do the same."""
    return request.script_root + path


def go(path: str, *, reload: bool = True) -> None:
    """Leave for another page. Only the first page's scripts can be left without a reload."""
    set_props("address", {"href": link(path), "refresh": reload or "callback-nav"})


def path_of(address: str) -> str:
    """The reverse of `link`."""
    return address.removeprefix(request.script_root) or "/"


def prefix_from_environment() -> str:
    """Empty, or such as `/oddsift`."""
    prefix = f"/{os.environ.get('ODDSIFT_URL_PREFIX', '').strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise InputError("ODDSIFT_URL_PREFIX must be a plain path, such as /oddsift.")
    return prefix


def mounted(application: WSGIApplication, prefix: str) -> WSGIApplication:
    """Serve under `prefix`, whether the proxy passes it on or strips it."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix) or "/"
        environ.update(SCRIPT_NAME=prefix, PATH_INFO=path)
        return application(environ, start_response)

    return serve
