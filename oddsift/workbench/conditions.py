"""Tests on one original column, which read the same in words, SQL and pandas."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ..tables import Column, Table
from ..tables.cells import as_text

# Words that `pandas.read_csv` takes for blanks.
_PANDAS_BLANKS = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "None", "NULL", "null", "NaN", "nan"}


def _sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Condition(ABC):
    column: str

    @abstractmethod
    def holds(self, table: Table) -> np.ndarray: ...

    @abstractmethod
    def words(self) -> str: ...

    @abstractmethod
    def sql(self) -> str: ...

    @abstractmethod
    def pandas(self) -> str: ...


@dataclass(frozen=True)
class Bound(Condition):
    """At least, or at most, a number. A blank is neither."""

    value: float
    is_lower: bool

    def holds(self, table: Table) -> np.ndarray:
        values = table.column(self.column).parsed
        return values >= self.value if self.is_lower else values <= self.value

    @property
    def _test(self) -> str:
        return f"{'>=' if self.is_lower else '<='} {repr(self.value).removesuffix('.0')}"

    def words(self) -> str:
        return f"{self.column} {'≥' if self.is_lower else '≤'} {self.value:,.15g}"

    def sql(self) -> str:
        return f"{_sql_name(self.column)} {self._test}"

    def pandas(self) -> str:
        return f"(df[{self.column!r}] {self._test})"


@dataclass(frozen=True)
class Blank(Condition):
    """No number."""

    def holds(self, table: Table) -> np.ndarray:
        return np.isnan(table.column(self.column).parsed)

    def words(self) -> str:
        return f"{self.column} is blank"

    def sql(self) -> str:
        return f"{_sql_name(self.column)} IS NULL"

    def pandas(self) -> str:
        return f"df[{self.column!r}].isna()"


@dataclass(frozen=True)
class Category(Condition):
    value: str
    spellings: tuple[str, ...] = ()
    """The ways in which the table writes the value, such as with a space after it."""
    or_blank: bool = False
    """Whether it is like "None", and so what every blank stands for once pandas has read it."""

    def spelt_as_in(self, table: Table) -> "Category":
        column = table.column(self.column)
        spellings = pc.unique(as_text(column.cells).filter(self.holds(table))).to_pylist()
        alone = _PANDAS_BLANKS.intersection(column.categories) == {self.value}
        return Category(
            self.column, self.value, tuple(spellings), alone and bool(column.codes.min() >= 0)
        )

    def holds(self, table: Table) -> np.ndarray:
        return has_value(table.column(self.column), self.value)

    def words(self) -> str:
        return f"{self.column} is “{self.value}”"

    def sql(self) -> str:
        texts = ", ".join("'" + text.replace("'", "''") + "'" for text in self.spellings)
        return f"{_sql_name(self.column)} IN ({texts})"

    def pandas(self) -> str:
        # A reader may have taken codes such as 404 for numbers, and true for a truth value.
        values: list[object] = list(self.spellings)
        if self.value.removeprefix("-").replace(".", "", 1).isdecimal():
            values.append(float(self.value) if "." in self.value else int(self.value))
        elif self.value.lower() in ("true", "false"):
            values.append(self.value.lower() == "true")
        test = f"df[{self.column!r}].isin({values!r})"
        return f"({test} | df[{self.column!r}].isna())" if self.or_blank else test


def has_value(column: Column, value: str) -> np.ndarray:
    return np.array([*(each == value for each in column.categories), False])[column.codes]
