"""Plain HTTP for what Dash callbacks would lose or slow: answers, frames and file bytes."""

import json
import logging
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from flask import Blueprint, Flask, Response, get_template_attribute, jsonify, request, send_file
from werkzeug.exceptions import HTTPException

from oddsift.errors import InputError, NotFoundError, UnavailableError
from oddsift.service.workspace import Workspace
from oddsift.tables.limits import EXPORT_FORMATS, MAX_BYTES, check_size

from . import stream_routes
from .access import current_user

MAX_EVENTS = 1000
_MAX_JSON = 8 << 20
_log = logging.getLogger(__name__)
_DOWNLOADS: dict[str, tuple[str, dict[str, str]]] = {
    **{f"export.{each}": ("export", {"format": each}) for each in EXPORT_FORMATS},
    "answers.csv": ("export_answers", {}),
    "report.html": ("export_report", {}),
    "review.oddsift": ("export_review", {}),
}


def _body() -> dict[str, Any]:
    if not isinstance(body := request.get_json(), dict):
        raise InputError("Send a JSON object.")
    return body


def _drawn(card: dict[str, Any]) -> dict[str, Any]:
    html = get_template_attribute("card.html", "card")(card, current_user())
    summary = " · ".join(finding["sentence"] for finding in card["findings"][:2])
    return {key: card[key] for key in ("row", "rank", "place")} | {"html": html, "summary": summary}


def _outlook(state: dict[str, Any]) -> dict[str, Any]:
    outlook = {"labels": state["labels"], "learning": state.get("learning", "")}
    if "queue" in state:
        outlook["queue"] = [_drawn(card) for card in state["queue"]]
        outlook |= {
            "branches": state["branches"],
            "batch": [card["row"] for card in state["batch"]],
        }
        for part in ("progress", "advice"):
            outlook[part] = get_template_attribute(f"{part}.html", part)(state)
    return outlook


def _status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.code or 400
    if isinstance(error, InputError):
        return 404 if isinstance(error, NotFoundError) else 400
    return 503


def register(server: Flask, workspace: Workspace) -> None:
    api = Blueprint("api", __name__, url_prefix="/api")
    server.config["MAX_CONTENT_LENGTH"] = _MAX_JSON

    def refuse(error: Exception) -> Any:
        return {"error": getattr(error, "strerror", None) or str(error)}, _status_of(error)

    for kind in (InputError, UnavailableError, OSError):
        server.register_error_handler(kind, refuse)
    api.register_error_handler(HTTPException, refuse)

    @server.errorhandler(Exception)
    def fail(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            return error
        if request.path.startswith("/_dash"):
            # Our callbacks' errors go to `on_error`. This is Dash tripping over the request.
            _log.warning("Dash could not use a request: %s", type(error).__name__)
            return {"error": "This is not a request that the page makes. Reload it."}, 400
        _log.error("A request failed", exc_info=error)
        return {"error": "Something went wrong; the server's log says what."}, 500

    @api.after_request
    def never_cache(response: Response) -> Response:
        response.cache_control.no_store = True
        return response

    @api.put("/uploads")
    def upload() -> Any:
        check_size(request.content_length or 0)
        request.max_content_length = MAX_BYTES
        return {"id": workspace.receive(request.stream)}

    @api.post("/reviews/<review_id>/answers")
    def answers(review_id: str) -> Any:
        body = _body()
        events = body.get("events")
        if not isinstance(events, list) or len(events) > MAX_EVENTS:
            raise InputError(f"Send an object whose `events` lists at most {MAX_EVENTS} events.")
        on_screen = {name: body.get(name) for name in ("showing", "batch")}
        return _outlook(workspace.ask(review_id, "answer", events=events, **on_screen))

    @api.get("/reviews/<review_id>/branches/<int(signed=True):row>")
    def branches(review_id: str, row: int) -> Any:
        cards = workspace.ask(review_id, "branches", row=row)
        return {label: _drawn(card) for label, card in cards.items()}

    @api.post("/reviews/<review_id>/discover")
    def discover(review_id: str) -> Response:
        card = workspace.ask(review_id, "discover", passed=_body().get("passed"))
        return jsonify(card and _drawn(card))

    @api.get("/reviews/<review_id>/selections/<token>")
    def selected_rows(review_id: str, token: str) -> Any:
        return workspace.ask(review_id, "selected_rows", token=token)

    @api.get("/reviews/<review_id>/cards/<int(signed=True):row>")
    def card(review_id: str, row: int) -> Any:
        return _drawn(workspace.ask(review_id, "card", row=row))

    @api.get("/reviews/<review_id>/frame")
    def frame(review_id: str) -> Response:
        given = request.args
        packed = workspace.ask(
            review_id,
            "frame",
            version=given.get("version", 0, int),
            stamp=given.get("stamp", ""),
            look=given.get("look", None, json.loads),
            row=given.get("row", None, int),
        )
        return Response(packed, mimetype="application/octet-stream")

    @api.get(f"/reviews/<review_id>/<any({', '.join(map(repr, _DOWNLOADS))}):file>")
    def download(review_id: str, file: str) -> Response:
        offer, arguments = _DOWNLOADS[file]
        stem = PurePath(workspace.record(review_id).name).stem
        name = f"{stem}-{file.replace('export', 'oddsift')}"
        content = workspace.download(review_id, offer, **arguments)
        response = send_file(content, as_attachment=True, download_name=name)
        # For the page's script, which would otherwise have to parse Content-Disposition.
        response.headers["Oddsift-File-Name"] = quote(name)
        return response

    stream_routes.register(api, workspace)
    server.register_blueprint(api)
