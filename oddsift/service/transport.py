"""How a web process reaches the worker that holds a review."""

from typing import Any, Protocol

from ..store.home import Home
from .local import LocalWorker


class Transport(Protocol):
    def start(self) -> object:
        """Get ready, so that the first call is quick."""

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Call a method of `desk.Desk`, in the worker that holds `arguments["review_id"]`."""

    def close(self) -> None: ...


def transport_for(home: Home) -> Transport:
    return LocalWorker(home)
