"""Messages between the web process and the worker: JSON or raw bytes, never pickle."""

import json
import logging
from collections.abc import Callable
from typing import Any

from ..errors import InputError, NotFoundError, UnavailableError

_ERRORS: dict[bytes, type[Exception]] = {
    b"N": NotFoundError,
    b"I": InputError,
    b"U": UnavailableError,
}
_log = logging.getLogger(__name__)


def request(method: str, arguments: dict[str, Any]) -> bytes:
    return json.dumps([method, arguments]).encode()


def reply(message: bytes, dispatch: Callable[[str, dict[str, Any]], Any]) -> bytes:
    """Serve one request. The first byte of the reply says what the rest is."""
    method, arguments = json.loads(message)
    try:
        result = dispatch(method, arguments)
        return b"B" + result if isinstance(result, bytes) else b"J" + json.dumps(result).encode()
    except Exception as error:
        for mark, kind in _ERRORS.items():
            if isinstance(error, kind):
                return mark + str(error).encode(errors="replace")
        _log.exception("The worker failed at %s", method)
        # A database error's first line is its cause, such as a full disk; SQL follows.
        cause = str(error).partition("\n")[0]
        return f"UThe worker could not do this: {cause}".encode(errors="replace")


def result(message: bytes) -> Any:
    mark, body = message[:1], message[1:]
    if mark in _ERRORS:
        raise _ERRORS[mark](body.decode())
    return body if mark == b"B" else json.loads(body)
