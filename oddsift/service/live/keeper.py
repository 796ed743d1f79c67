"""Seeing to it that a stream which is meant to run does, with no page open."""

import logging
import threading
from contextlib import suppress

from ...errors import InputError, UnavailableError
from ...store.reviews import Reviews
from ..transport import Transport

_EVERY = 3
_log = logging.getLogger(__name__)


def keep_running(reviews: Reviews, worker: Transport, closed: threading.Event) -> None:
    """Ask after each running stream, until `closed` is set.

    Any request opens a review, so this resumes streams after a restart or the loss of a worker,
    wherever the transport places them.
    """

    def ask_after_all() -> None:
        for review_id in reviews.running_streams():
            with suppress(InputError, UnavailableError):
                worker.call("ask", review_id=review_id, method="wake", arguments={}, author="")

    def run() -> None:
        failing = False
        while not closed.is_set():
            try:
                ask_after_all()
                failing = False
            except Exception as error:
                if not failing:
                    _log.warning("Streams cannot be looked after just now: %s", error)
                failing = True
            closed.wait(_EVERY)

    threading.Thread(target=run, daemon=True).start()
