"""What a page may ask of a stream. Each takes the session, then JSON arguments."""

import base64
from collections.abc import Callable
from typing import Any

from .. import insights
from . import questions, views
from .session import StreamSession


def wake(session: StreamSession) -> None:
    """Opening the session was the point. One that failed to open gets another try."""
    if session.watch is None and session.job.state == "failed":
        session.configure({})


def post(session: StreamSession, body: str, key: str = "") -> dict[str, Any]:
    """Take the rows in `body`, which is base64. They are stored by the time this returns."""
    sent = session.post(base64.b64decode(body), key)
    return {"accepted": sent.rows, "malformed": sent.malformed, "examples": sent.examples}


_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    StreamSession.status,
    StreamSession.configure,
    StreamSession.cancel,
    StreamSession.replay,
    wake,
    post,
    questions.answer,
    questions.card,
    questions.discover,
    insights.read_remark,
    insights.write_remark,
    questions.inbox,
    questions.oddest_between,
    views.frame,
    views.pulse,
    views.around,
    views.export,
)
STREAM_OFFERS = {function.__name__: function for function in _FUNCTIONS}
