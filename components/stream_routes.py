"""Plain HTTP for a stream: rows that are sent to it, and what its page shows as they flow."""

import base64
from typing import Any

from flask import Blueprint, get_template_attribute, request

from oddsift.service.workspace import Workspace


def _drawn(part: str, values: dict[str, Any]) -> str:
    return get_template_attribute("stream.html", part)(values)


def register(api: Blueprint, workspace: Workspace) -> None:
    @api.post("/reviews/<review_id>/rows")
    def rows(review_id: str) -> Any:
        body = base64.b64encode(request.get_data()).decode()
        key = request.headers.get("Idempotency-Key", "")
        receipt = workspace.ask(review_id, "post", body=body, key=key)
        return receipt, 200 if receipt["accepted"] else 400

    @api.get("/reviews/<review_id>/pulse")
    def pulse(review_id: str) -> Any:
        state = workspace.ask(review_id, "pulse", span=request.args.get("span", 1000, int))
        return state | {part: _drawn(part, state) for part in ("figures", "remarks")}

    @api.get("/reviews/<review_id>/events")
    def events(review_id: str) -> Any:
        inbox = workspace.ask(review_id, "inbox", order=request.args.get("order", "oddest"))
        return inbox | {"html": _drawn("inbox", inbox)}

    @api.get("/reviews/<review_id>/around/<int:row>")
    def around(review_id: str, row: int) -> Any:
        near = workspace.ask(review_id, "around", row=row)
        return {"html": _drawn("around", near), "complete": near["complete"]}

    @api.get("/reviews/<review_id>/oddest/<int:start>/<int:stop>")
    def oddest(review_id: str, start: int, stop: int) -> Any:
        return {"row": workspace.ask(review_id, "oddest_between", start=start, stop=stop)}
