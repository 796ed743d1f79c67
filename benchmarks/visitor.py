"""What a signed-in browser sends, without the browser."""

import json
import random
import select
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from .cluster import PASSWORD


class NoReplyError(Exception):
    """The server could not be reached, or asked to be tried again."""


class Visitor:
    """Each request goes to any of `ports`, as from a load balancer."""

    def __init__(self, name: str, ports: list[int]) -> None:
        self.name = name
        self._lines = [HTTPConnection("127.0.0.1", port, timeout=120) for port in ports]
        self._choose = random.Random(name).choice
        line, form = self._lines[0], urlencode({"name": name, "password": PASSWORD})
        line.request("POST", "/", form, {"Content-Type": "application/x-www-form-urlencoded"})
        (response := line.getresponse()).read()
        cookie = response.headers["Set-Cookie"].partition(";")[0]
        self._headers = {"Cookie": cookie, "Content-Type": "application/json"}

    def fetch(self, path: str, body: Any = None) -> bytes:
        line, text = self._choose(self._lines), body and json.dumps(body).encode()
        if line.sock and select.select([line.sock], [], [], 0)[0]:
            line.close()  # The server has hung up since the last request.
        try:
            line.request("POST" if body else "GET", path, text, self._headers)
            response = line.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            line.close()
            raise NoReplyError from error
        if response.status == 503:
            raise NoReplyError
        if response.status >= 400:
            raise RuntimeError(f"{path}: {response.status} {content[:300]!r}")
        return content

    def answer(self, review_id: str, events: list[Any], showing: int | None = None) -> Any:
        body = {"events": events, "showing": showing}
        return json.loads(self.fetch(f"/api/reviews/{review_id}/answers", body))

    def frame(self, review_id: str, last: dict[str, Any] | None = None) -> dict[str, Any]:
        """The header of the map's frame."""
        known = urlencode({key: last[key] for key in ("version", "stamp")} if last else {})
        packed = self.fetch(f"/api/reviews/{review_id}/frame?{known}")
        return json.loads(packed[4 : 4 + int.from_bytes(packed[:4], "little")])

    def choose(self, review_id: str, dropdown: str, value: str) -> None:
        """Run the Dash callback of a dropdown on a review's page."""
        control = {"id": dropdown, "property": "value"}
        callbacks = json.loads(self.fetch("/_dash-dependencies"))
        (callback,) = (
            each for each in callbacks if control in each["inputs"] and each.get("no_output")
        )
        body = {
            "output": callback["output"],
            "outputs": [],
            "inputs": [
                each | {"value": value if each == control else None} for each in callback["inputs"]
            ],
            "state": [each | {"value": review_id} for each in callback["state"]],
            "changedPropIds": ["{id}.{property}".format(**control)],
        }
        self.fetch("/_dash-update-component", body)
