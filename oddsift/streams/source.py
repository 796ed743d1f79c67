"""What a source of live rows is, and what it hands over."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ..tables import Table, wording

WAIT = 0.1
"""The longest that `Source.read` waits, in seconds."""
MOST_ROWS = 4096
"""About the most rows in one delivery, so that answers and frames never wait long behind one."""
MOST_EXAMPLES = 5


@dataclass(eq=False)
class Delivery:
    """What arrived since the last one."""

    parts: list[Table | pa.Table] = field(default_factory=list)
    """The rows, in order. A `Table` brings its columns' roles along."""
    absent: set[str] = field(default_factory=set)
    """Fields that some of the records lacked."""
    malformed: int = 0
    examples: list[str] = field(default_factory=list)
    """What was wrong with the first few malformed messages."""
    dropped: int = 0
    notes: list[str] = field(default_factory=list)
    position: Any = None
    """JSON from which a new source goes on after these rows."""
    receipts: list[Callable[[], object]] = field(default_factory=list)
    """To be called once the rows are safe, and not before."""

    @property
    def rows(self) -> int:
        return sum(map(len, self.parts))

    def reject(self, message: str | bytes, why: str) -> None:
        self.malformed += 1
        if len(self.examples) < MOST_EXAMPLES:
            start = message[:200]
            text = start if isinstance(start, str) else start.decode(errors="replace")
            shown = "".join(letter if letter.isprintable() else " " for letter in text).strip()
            self.examples.append(f"{wording.quoted(shown)} {why}.")


class Source(ABC):
    """Rows as they come. It is read from one thread, and reconnects by itself."""

    ended = False
    trouble = ""
    """Why nothing can arrive just now."""
    backlog = 0
    """About how many rows are waiting to be read."""
    appetite = MOST_ROWS
    """About how many rows the reader wants at once."""

    @abstractmethod
    def read(self) -> Delivery | None:
        """What has arrived, or None if nothing did within `WAIT`."""

    def close(self) -> None:  # noqa: B027
        """Let go of files and connections. Rows without a receipt stay with their sender."""
