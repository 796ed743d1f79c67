"""A review's stored answers, as a history that models can learn."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from ..errors import InputError
from ..history import History
from ..labels import Label
from ..review import Query, Review
from ..review.answers import check_count
from ..store.log import Event, Log
from ..tables import Table, as_table

MAX_UID = 64


class Ledger:
    """The log is the truth. The history only ever follows it, whichever process wrote to it."""

    def __init__(self, log: Log, take: Callable[[list[int]], Table]) -> None:
        self._log, self._take = log, take
        self._seq = 0
        self._steps: dict[int, dict[int, Label]] = {}
        self._authors: dict[int, str] = {}
        self._made_up: dict[int, dict[str, str]] = {}
        self.history = History()

    def record(self, events: list[Any], author: str) -> None:
        """Store events from a page, each `{id, rows, label}` or `{id, undo: true}`."""
        self._log.append([self._checked(event) for event in events], author)

    def record_step(self, uid: str, labels: dict[int, Label], author: str) -> None:
        self._log.append([self._event(uid, labels)], author)

    def record_history(self, history: History, made_up: dict[int, Any], author: str) -> None:
        """Store the steps of a saved review, all or none."""
        self._made_up |= made_up
        steps = enumerate(history.by_step())
        self._log.append([self._event(f"saved-{at}", step) for at, step in steps], author)

    @property
    def is_new(self) -> bool:
        return self._seq == 0

    def teach(self, review: Review, supposed: dict[int, Label] | None = None) -> None:
        """Give `review` the stored answers, and then any that are only `supposed`."""
        history = self.history.then(supposed) if supposed else self.history
        if review.history is not history:
            for key in history.rows[history.rows < 0].tolist():
                review.remember(key, self._made_up[key])
            review.adopt(history, self._take)

    def id_of(self, query: Query) -> int:
        """The id under which a page shows and answers `query`."""
        if query.row is None:
            self._made_up[query.key] = query.cells
        return query.key

    def take(self, rows: list[int]) -> Table:
        """Rows by id, made-up ones too."""
        if not any(row in self._made_up for row in rows):
            return self._take(rows)
        like = self._take([])
        return Table.concat(
            as_table([self._made_up[row]], like=like) if row in self._made_up else self._take([row])
            for row in rows
        )

    def _checked(self, event: Any) -> Event:
        uid = event.get("id") if isinstance(event, dict) else None
        if not (isinstance(uid, str) and re.fullmatch(rf"[!-~]{{1,{MAX_UID}}}", uid)):
            raise InputError(f"An event needs an id of 1 to {MAX_UID} ASCII characters.")
        if event.get("undo") is True:
            return Event(uid, {})
        rows, label = checked_rows(event.get("rows")), Label.parse(event.get("label"))
        return self._event(uid, dict.fromkeys(rows, label))

    def _event(self, uid: str, labels: dict[int, Label]) -> Event:
        table = self.take(list(labels))
        cells = [dict(zip(table.names, row, strict=True)) for row in table.cells(slice(None))]
        return Event(uid, labels, cells)

    def opinions(self, row: int) -> dict[str, Label]:
        """Each analyst's standing answer for a row. The last of them is the one that counts."""
        found: dict[str, Label] = {}
        for seq, answers in self._steps.items() if row in self.history.labels else ():
            if row in answers:
                found.pop(self._authors[seq], None)
                found[self._authors[seq]] = answers[row]
        return found

    def authors(self) -> dict[int, str]:
        """Who gave the answer that counts, for each answered row."""
        return {row: self._authors[seq] for seq, answers in self._steps.items() for row in answers}

    def disputed(self) -> list[int]:
        """The rows that one analyst calls an anomaly and another normal, the latest first."""
        history = self.history
        if len(history.rows) == len(history.latest) or len(set(self._authors.values())) < 2:
            return []
        signs: dict[int, dict[str, int]] = {}
        for seq, answers in reversed(self._steps.items()):
            for row, label in answers.items():
                signs.setdefault(row, {}).setdefault(self._authors[seq], label.sign)
        return [row for row, given in signs.items() if {1, -1} <= set(given.values())]

    def catch_up(self) -> list[int]:
        """Follow the log. Returns the rows of the last step that it undid, if any."""
        undone: list[int] = []
        unchanged = self.history.steps
        for action in self._log.after(self._seq):
            self._seq = action.seq
            self._made_up |= action.made_up
            if action.answers:
                self._steps[action.seq], self._authors[action.seq] = action.answers, action.author
            elif action.undoes is not None:
                unchanged = min(unchanged, list(self._steps).index(action.undoes))
                undone = list(self._steps.pop(action.undoes))
        if undone or len(self._steps) > unchanged:
            later = islice(self._steps.values(), unchanged, None)
            self.history = self.history.first(unchanged).then(*later)
        return undone


def checked_rows(rows: Any) -> list[int]:
    if not isinstance(rows, list) or not rows or any(type(row) is not int for row in rows):
        raise InputError("Rows are given as a list of whole numbers.")
    check_count(len(rows))
    return list(dict.fromkeys(rows))
