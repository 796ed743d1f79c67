"""The files behind a review: its own, and one to judge it by. Either may be a saved review."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import catalog
from ..errors import InputError
from ..review.archive import Saved
from ..review.basis import Basis, clean_basis
from ..store.home import Home
from ..tables import Table, read_table
from ..tables.limits import SAVED_SUFFIX
from .settings import Settings


def is_saved(name: str) -> bool:
    return name.lower().endswith(SAVED_SUFFIX)


class Origin:
    """A review's own file. It is read once, when first needed, from where `path` then says.

    `rows` is how many it had when the review was made.
    """

    def __init__(self, path: Callable[[], Path], name: str, rows: int | None = None) -> None:
        self._path, self._name, self._rows = path, name, rows
        self._as_read: Table | None = None
        self.saved: Saved | None = None
        """Once the file has been read, if it is a saved review."""

    def _read(self, reading: dict[str, Any]) -> Table:
        path, name = self._path(), self._name
        self.saved = Saved.read(path, name) if is_saved(name) else None
        table = self.saved.table if self.saved else read_table(path, name=name, **reading)
        if self._rows not in (None, len(table)):
            raise InputError(
                f"The stored copy of {name} now has {len(table):,} rows, not {self._rows:,}, so "
                "its labels no longer fit. Restore it from a backup."
            )
        return table

    def table(self, settings: Settings) -> Table:
        """With the roles that the analyst chose."""
        if self._as_read is None:
            self._as_read = self._read(settings.reading)
        if not settings.roles:
            return self._as_read
        return self._as_read.with_roles(settings.roles, anomaly=settings.anomaly)


def changes_for(saved: Saved) -> dict[str, Any]:
    """The changes of settings that give a saved review's model."""
    changes: dict[str, Any] = {
        "seed": saved.seed,
        "budget": saved.budget,
        "options": {},
        "saved": {},
    }
    for kind, (name, values) in saved.parts.items():
        offered = [each.name for each in catalog.entry(kind, name).settings if each.name in values]
        changes[kind] = name
        changes["options"][kind] = {key: values[key] for key in offered}
        changes["saved"][f"{kind}/{name}"] = values
    return changes


def attached_basis(home: Home, review_id: str, file: dict[str, str], like: Table) -> Basis:
    path, name = home.file_of(review_id, file["id"]), file["name"]
    if is_saved(name):
        return Saved.read(path, name).as_basis()
    return clean_basis(read_table(path, name=name), like)
