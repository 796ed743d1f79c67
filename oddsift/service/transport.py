"""How a web process reaches the worker that holds a review."""

from typing import TYPE_CHECKING, Any, Protocol, cast

from ..store.home import Home
from .local import LocalWorker

if TYPE_CHECKING:
    from ..store.shared import SharedHome


class Transport(Protocol):
    def start(self) -> object:
        """Get ready, so that the first call is quick."""

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Call a method of `desk.Desk`, in the worker that holds `arguments["review_id"]`."""

    def count(self) -> int:
        """How many workers are there to take calls."""

    def close(self) -> None: ...


def transport_for(home: Home) -> Transport:
    if not home.shared:
        return LocalWorker(home)
    from .remote import RemoteWorkers

    return RemoteWorkers(cast("SharedHome", home))
