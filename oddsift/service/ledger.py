"""A review's stored answers, as a history that models can learn."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..history import History
from ..labels import Label
from ..review import Review
from ..review.answers import check_count
from ..store.log import Event, Log
from ..tables import Table

MAX_UID = 64


class Ledger:
    """The log is the truth. The history only ever follows it, whichever process wrote to it."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._seq = 0
        self._steps: dict[int, dict[int, Label]] = {}
        self.history = History()

    def record(self, events: list[Any], table: Table, author: str) -> None:
        """Store events from a page, each `{id, rows, label}` or `{id, undo: true}`."""
        self._log.append([_checked(event, table) for event in events], author)

    def record_step(self, uid: str, labels: dict[int, Label], table: Table, author: str) -> None:
        self._log.append([_event(uid, labels, table)], author)

    def teach(self, review: Review, table: Table) -> None:
        review.adopt(self.history, table)

    def catch_up(self) -> list[int]:
        """Follow the log. Returns the rows of the last step that it undid, if any."""
        undone: list[int] = []
        for action in self._log.after(self._seq):
            self._seq = action.seq
            if action.answers:
                self._steps[action.seq] = action.answers
                self.history = self.history.then(action.answers)
            elif action.undoes is not None:
                place = list(self._steps).index(action.undoes)
                undone = list(self._steps.pop(action.undoes))
                self.history = self.history.first(place)
                for answers in list(self._steps.values())[place:]:
                    self.history = self.history.then(answers)
        return undone


def checked_rows(rows: Any, table: Table) -> np.ndarray:
    if not isinstance(rows, list) or not rows:
        raise InputError("An answer needs a list of rows.")
    for row in rows:
        if type(row) is not int or not 0 <= row < len(table):
            raise InputError(f"There is no row {row!r} in this table of {len(table):,} rows.")
    return np.array(list(dict.fromkeys(rows)))


def _checked(event: Any, table: Table) -> Event:
    uid = event.get("id") if isinstance(event, dict) else None
    if not (isinstance(uid, str) and uid.isascii() and 0 < len(uid) <= MAX_UID):
        raise InputError(f"An event needs an id of 1 to {MAX_UID} ASCII characters.")
    if event.get("undo") is True:
        return Event(uid, {})
    rows, label = checked_rows(event.get("rows"), table), Label.parse(event.get("label"))
    return _event(uid, dict.fromkeys(rows.tolist(), label), table)


def _event(uid: str, labels: dict[int, Label], table: Table) -> Event:
    check_count(len(labels))
    cells = [dict(zip(table.names, row, strict=True)) for row in table.cells(list(labels))]
    return Event(uid, labels, cells)
