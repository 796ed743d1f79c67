"""Judging a table by another: one known to be clean, or an earlier review with its answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..history import History
from ..tables import Preparation, Role, Table, as_table, wording
from ..tables.column import unread_rows


@dataclass(frozen=True, eq=False)
class Basis:
    """The rows that a model is fitted on, and what it was taught before the review began.

    Its rows have the ids just below zero. `outside` has the values of other answered rows.
    """

    table: Table
    history: History = field(default_factory=History)
    outside: dict[int, dict[str, Any]] = field(default_factory=dict)


def require_columns(table: Table, names: Iterable[str], subject: str) -> None:
    if missing := [name for name in dict.fromkeys(names) if name not in table.schema.positions]:
        raise InputError(
            f"{subject} lacks {wording.listed([*map(wording.quoted, missing)], most=30)}, which "
            "rows are ranked by. Both tables need the same column names."
        )


def clean_basis(clean: Any, like: Table | None = None) -> Basis:
    """With `like`, the clean table's columns get the roles that they have there."""
    table = as_table(clean)
    if like is None:
        return Basis(table)
    require_columns(table, like.schema.feature_names, "The clean table")
    # Each file keeps its own way of writing numbers.
    wanted = dict.fromkeys(table.schema.feature_names, Role.IGNORE)
    wanted |= {name: like.column(name).role for name in like.schema.feature_names}
    return Basis(
        table.with_roles({n: r for n, r in wanted.items() if table.column(n).role is not r})
    )


def check_columns(table: Table, preparation: Preparation) -> None:
    """Refuse a table that a fitted model would misread."""
    require_columns(table, preparation.sources, "The table")
    columns = map(table.column, preparation.number_names)
    wordy = [
        c.name
        for c in columns
        if c.role is not Role.NUMBER and 2 * len(unread_rows(c)) > len(table)
    ]
    if wordy:
        raise InputError(f"The model expects numbers in {wording.names(wordy)}, but found text.")


def unused_note(table: Table, basis: Table) -> str | None:
    new = [name for name in table.schema.feature_names if name not in basis.schema.positions]
    lost = [f.name for f in basis.schema.fields if f.role is Role.IGNORE]
    lost = [name for name in lost if name not in table.schema.positions]
    said = {"Not known to the model": new, "Only in the table that the model learnt from": lost}
    notes = [f"{why}, so not used: {wording.names(names)}." for why, names in said.items() if names]
    return " ".join(notes) or None
