"""Saved reviews in the worker: opening one, and judging a review's table by another file."""

from typing import Any

from .. import catalog
from ..review.archive import Saved
from ..review.basis import Basis, clean_basis
from ..store.home import Home
from ..tables import Table, read_table
from ..tables.limits import SAVED_SUFFIX


def is_saved(name: str) -> bool:
    return name.lower().endswith(SAVED_SUFFIX)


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
