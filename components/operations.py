"""For whoever runs the server: the health route, and a line of log for each request."""

import logging
import os
import time
from typing import Any

from flask import Flask, Response, g, request

from oddsift.errors import UnavailableError
from oddsift.service.workspace import Workspace

_SLOW = 1.0
_log = logging.getLogger("oddsift.requests")


def is_open_health_check() -> bool:
    return request.endpoint == "health" and os.environ.get("ODDSIFT_OPEN_HEALTH") == "1"


def register(server: Flask, workspace: Workspace) -> None:
    @server.before_request
    def start_clock() -> None:
        g.began = time.perf_counter()

    @server.after_request
    def log(response: Response) -> Response:
        seconds = time.perf_counter() - g.began
        # Frames and callbacks come many times a second.
        routine = request.method == "GET" or request.path.startswith("/_dash")
        notable = not routine or response.status_code >= 400 or seconds > _SLOW
        # The rule, since the address itself is the sender's text and may hold a token.
        review_id = (request.view_args or {}).get("review_id", "")
        _log.log(
            logging.INFO if notable else logging.DEBUG,
            "%s %s %d %.0f ms user=%r review=%.18r",
            *(request.method, request.url_rule, response.status_code, seconds * 1000),
            *(g.get("user"), review_id),
        )
        return response

    @server.get("/health")
    def health() -> Any:
        try:
            workers = workspace.health()
        except UnavailableError as error:
            _log.warning("Unhealthy: %s", error)
            return {"status": "unavailable"}, 503
        return {"status": "ok", "workers": workers}
