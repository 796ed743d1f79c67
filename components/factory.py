"""Builds the Dash app."""

import logging
import re
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, dcc, html
from flask import Flask

from oddsift.errors import InputError, NotFoundError, UnavailableError
from oddsift.service.workspace import Workspace
from oddsift.store.home import Home

from . import (
    access,
    compare,
    connect_page,
    controls,
    data_page,
    drawer,
    home_page,
    importing,
    links,
    map_panel,
    operations,
    ranked_table,
    remarks,
    review_page,
    review_shell,
    routes,
    selection,
    settings_panel,
    sharing,
    shell,
    stream_page,
)

_PAGES = {"": review_page, "compare": compare, "data": data_page}
"""The pages of a review, by the end of their address."""
_CALLBACKS = (
    compare,
    connect_page,
    controls,
    data_page,
    drawer,
    home_page,
    importing,
    map_panel,
    ranked_table,
    remarks,
    review_shell,
    selection,
    settings_panel,
    sharing,
    stream_page,
)
_HERE = Path(__file__).parent
_log = logging.getLogger(__name__)


def _show_error(error: Exception) -> None:
    known = isinstance(error, InputError | UnavailableError)
    if not known:
        _log.error("A callback failed", exc_info=error)
    message = str(error) if known else "Something went wrong; the server's log says what."
    shell.toast(message)


def create_app(workspace: Workspace | None = None, *, login: bool) -> Dash:
    """`login` is False only for a server that listens on loopback alone."""
    space = (workspace or Workspace(Home.from_environment())).acting_for(access.current_user)
    prefix = links.prefix_from_environment()
    server: Any = Flask(__name__, template_folder=str(_HERE / "templates"), static_folder=None)
    if prefix:
        server.wsgi_app = links.mounted(server.wsgi_app, prefix)
    operations.register(server, space)
    access.guard(server, space.home, needs_login=login)
    routes.register(server, space)
    index = (_HERE / "templates" / "index.html").read_text(encoding="utf-8")
    app = Dash(
        __name__,
        server=server,
        assets_folder=str(_HERE.parent / "assets"),
        # main.mjs imports the other modules itself.
        assets_ignore=r"^(?!main\.mjs$).*\.mjs$",
        index_string=index.replace("{%prefix%}", prefix),
        requests_pathname_prefix=f"{prefix}/",
        routes_pathname_prefix="/",
        title="oddsift",
        update_title=None,
        suppress_callback_exceptions=True,
        on_error=_show_error,
    )
    app.layout = html.Div(
        [
            dcc.Location(id="address"),
            html.Div(id="page"),
            html.Div(id="sending", role="status"),
            html.Div(id="toasts", role="alert"),
        ]
    )

    @app.callback(Output("page", "children"), Input("address", "pathname"))
    def show_page(path: str) -> Any:
        space.worker.start()
        path = links.path_of(path or "")
        if path == "/":
            return home_page.layout(space)
        if path == "/connect":
            return connect_page.layout()
        match = re.fullmatch(r"/review/(\w+)/?(\w*)", path)
        try:
            if not match or match[2] not in _PAGES:
                raise NotFoundError("There is no page at this address.")
            record = space.record(match[1])
            body = (stream_page if record.is_stream else _PAGES[match[2]]).layout(record)
            return review_shell.layout(record, match[2], body, sharing.layout(space, record.id))
        except NotFoundError as error:
            return shell.missing(str(error))

    for module in _CALLBACKS:
        module.register(app, space)
    space.resume_streams()
    return app
