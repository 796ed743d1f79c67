"""The fields of a table."""

from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from oddsift.errors import InputError

from . import wording
from .column import Field
from .role import FEATURE_ROLES, Role


@dataclass(frozen=True, eq=False)
class Schema:
    """Shared by a table, its parts and later chunks of its stream. `fields` is all its state."""

    fields: tuple[Field, ...]

    def as_json(self) -> list[dict[str, Any]]:
        return [asdict(field) | {"normal": sorted(field.normal)} for field in self.fields]

    @staticmethod
    def from_json(fields: list[Any]) -> "Schema":
        return Schema(
            tuple(
                Field(**each | {"role": Role(each["role"]), "normal": frozenset(each["normal"])})
                for each in fields
            )
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if field.role in FEATURE_ROLES)

    @cached_property
    def number_names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields if field.role is Role.NUMBER)

    @cached_property
    def number_positions(self) -> dict[str, int]:
        """Where each number column is among the number columns."""
        return {name: at for at, name in enumerate(self.number_names)}

    @cached_property
    def number_columns(self) -> np.ndarray:
        """Where each number column is among all the columns."""
        return np.array([self.positions[name] for name in self.number_names], np.intp)

    @cached_property
    def plain(self) -> bool:
        """Whether numbers written as text mean what `float` takes them for."""
        numbers = (field for field in self.fields if field.role is Role.NUMBER)
        return all(f.decimal == "." and not (f.dated or f.clocked) for f in numbers)

    @cached_property
    def label(self) -> Field | None:
        return next((field for field in self.fields if field.role is Role.LABEL), None)

    @cached_property
    def doubts(self) -> list[str]:
        """The fields' doubts; one that several share is said once."""
        return wording.gathered({field.name: field.doubt for field in self.fields})

    def find(self, name: str) -> str:
        """The column that a user means by `name`, whatever its case."""
        if name in self.positions:
            return name
        wanted = str(name).strip().casefold()
        # The columns of a file with no header are known by their numbers.
        for spelling in (wanted, f"column {wanted}"):
            for known in self.names:
                if known.casefold() == spelling:
                    return known
        likely = get_close_matches(str(name), self.names)
        hint = f"Did you mean {wording.quoted(likely[0])}?" if likely else ""
        raise InputError(
            f"There is no column {wording.quoted(str(name))}. "
            + (hint or f"The columns are {wording.names(self.names)}.")
        )
