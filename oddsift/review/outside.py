"""Rows that take answers, and go on teaching, although the model was not fitted on them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ..errors import InputError
from ..memo import Recent
from ..tables import Table, as_table
from .asking import MADE_UP, Query


class Outside:
    """Copies of real rows, such as those that have left a stream's window, and made-up rows."""

    def __init__(self) -> None:
        self._places: dict[int, int] = {}
        self._copies: list[Table] = []
        self._made_up: dict[int, dict[str, Any]] = {}
        self._asked: Recent[Query] = Recent(256)

    def __contains__(self, key: int) -> bool:
        return key in self._places or key in self._made_up or bool(self._asked.get(str(key)))

    def expect(self, query: Query) -> None:
        """Hold a query's row for a while, as it may be gone before its answer comes."""
        self._asked.set(str(query.key), query)

    def keep_asked(self, keys: Iterable[int]) -> None:
        for key in keys:
            if key not in self._places and (query := self._asked.get(str(key))):
                if query.row is None:
                    self.remember(key, query.cells)
                else:
                    self._add([key], query.table)

    def keep(self, rows: Iterable[int], take: Callable[[list[int]], Table]) -> None:
        if new := [row for row in rows if row >= 0 and row not in self._places]:
            self._add(new, take(new))

    def _add(self, rows: list[int], table: Table) -> None:
        self._places.update({row: place for place, row in enumerate(rows, len(self._places))})
        self._copies.append(table)

    def remember(self, key: int, cells: Mapping[str, Any]) -> None:
        if int(key) not in MADE_UP:
            raise InputError(f"{key!r} is not the key of a made-up row.")
        self._made_up[int(key)] = dict(cells)

    def take(self, keys: np.ndarray, like: Table) -> Table:
        """These rows, in this order. Made-up ones are read as `like` is."""
        made, parts = keys < MADE_UP.stop, []
        if not made.all():
            self._copies = [Table.concat(self._copies)]
            parts.append(self._copies[0].take([self._places[row] for row in keys[~made].tolist()]))
        if not made.any():
            return parts[0]
        if unknown := [key for key in keys[made].tolist() if key not in self._made_up]:
            raise InputError(f"The made-up row {unknown[0]} has an answer but was not remembered.")
        parts.append(as_table([self._made_up[key] for key in keys[made].tolist()], like=like))
        return Table.concat(parts).take(np.argsort(np.argsort(made, kind="stable")))
