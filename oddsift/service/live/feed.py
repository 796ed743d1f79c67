"""The thread that keeps a stream's rows coming."""

import logging
import threading
from collections.abc import Callable

from ...errors import InputError, NotFoundError
from ...streams.pump import Pump
from ...streams.source import Delivery, Source

_RETRY_AFTER = 3
_log = logging.getLogger(__name__)


class Feed:
    """Pumps from `connect()` into `keep` until it is stopped, or the source has `ended`.

    After a fault it calls `recover` and connects again. It begins once the `previous` feed is done.
    """

    def __init__(
        self,
        connect: Callable[[], Source],
        keep: Callable[[Delivery], None],
        recover: Callable[[], None],
        ended: Callable[[], None],
        previous: "Feed | None",
    ) -> None:
        self._connect, self._keep, self._recover, self._ended = connect, keep, recover, ended
        self.pump: Pump | None = None
        self.connected = threading.Event()
        self._fault, self._stopped = "", threading.Event()
        self._previous = previous
        self.broken: bool = bool(previous and previous.broken)
        """Whether memory may hold rows that storage does not."""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def trouble(self) -> str:
        return self._fault or (self.pump.source.trouble if self.pump else "")

    @property
    def running(self) -> bool:
        return not self._stopped.is_set()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        if self._previous:
            self._previous._thread.join()
            self.broken, self._previous = self._previous.broken, None
        while self.running:
            try:
                self._pump()
            except NotFoundError:
                self.stop()
            except Exception as error:
                known = isinstance(error, InputError)
                # A database error's first line is its cause, such as a full disk; SQL follows.
                cause = str(error).partition("\n")[0]
                fault = cause if known else f"The stream met a fault and is trying again: {cause}"
                if fault != self._fault and not known:
                    _log.exception("A stream failed")
                self._fault = fault
                self.connected.clear()
                self._stopped.wait(_RETRY_AFTER)

    def _pump(self) -> None:
        if self.broken:
            self._recover()
            self.broken = False
        self.pump = Pump(source := self._connect(), self._deliver)
        self.connected.set()
        self.pump.run(lambda: self.running)
        if source.ended and self.running:
            self._ended()
            self.stop()

    def _deliver(self, delivery: Delivery) -> None:
        self.broken = True
        self._keep(delivery)
        self.broken, self._fault = False, ""
