"""What the catalog says of an algorithm. Forms, options, docs and tests derive from it."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal


@dataclass(frozen=True)
class Setting:
    """A constructor parameter that users may change. Its default is the constructor's own."""

    name: str
    title: str
    kind: Literal["int", "float", "bool", "choice"]
    default: int | float | bool | str | None
    """None stands for a value worked out from the data."""
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """One detector, learner or strategy."""

    name: str
    title: str
    summary: str
    """One plain sentence on when to use it."""
    target: str
    """Its class, as `package:Name`, so that listing the catalog imports none of them."""
    settings: tuple[Setting, ...] = ()
    takes_labels: bool = False
    """A detector that is a support vector description, and so can be fitted to answers."""
    needs_description: bool = False
    """A learner or strategy that works only with such a detector."""
    family: Literal["pool", "batch", "synthesis"] = "pool"
    """Whether a strategy asks about one row at a time, about a set, or about a made-up row."""
    batch_size: int = 1
    """How many queries a strategy puts before the analyst at once."""

    def load(self) -> Any:
        return resolve_name(self.target)


def by_name(*entries: Entry) -> dict[str, Entry]:
    """Index entries, keeping their order: the first is the default."""
    return {entry.name: entry for entry in entries}
