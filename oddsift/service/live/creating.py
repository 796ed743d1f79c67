"""Making a new stream."""

import time
from dataclasses import asdict
from typing import Any

from ...errors import InputError
from ...review.loop import WARM_UP
from ...store.reviews import Record
from ...store.streams import StreamStore
from ...streams import choices
from ...streams.access import Allowed
from ...streams.played import playing
from ...tables import read_table
from ..settings import Settings
from ..stores import Stores
from .plan import Plan


def create_stream(stores: Stores, review_id: str, name: str, changes: dict[str, Any]) -> None:
    """`changes` are settings, with the plan under `stream`. A replay's `name` is its file's."""
    plan = Plan().changed(changes.get("stream", {}), new=True)
    plan.check(Allowed.from_environment())
    chosen = {"window": choices.DEFAULT_WINDOW} | {
        k: v for k, v in changes.items() if k != "stream"
    }
    if plan.published:
        preset = choices.PUBLISHED
        chosen |= {"window": preset.window, "budget": preset.budget, "learner": preset.learner}
    settings = Settings(stream=asdict(plan)).changed(chosen)
    if plan.source == "replay":
        # A file that cannot be played is refused here, where the form can say so.
        path = stores.home.upload(review_id, stores.reviews)
        table = read_table(path, name=name, roles=plan.roles, **settings.reading)
        playing(table, None, share=plan.share, drifts=plan.drift)
        if len(table) <= (least := settings.window if plan.published else WARM_UP):
            raise InputError(f"A replay needs more rows than the {least:,} of its warm-up.")
    name = name or plan.title[-200:]
    record = Record(review_id, name, name, 0, 0, asdict(settings), time.time())
    StreamStore(stores.engine, review_id).create(record)
