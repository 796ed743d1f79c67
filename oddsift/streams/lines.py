"""CSV or JSON Lines that arrive a few bytes at a time."""

import codecs
import csv
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ..errors import InputError
from ..tables import TextOptions, wording
from ..tables.grids import unique_names
from ..tables.layout import find_layout
from ..tables.limits import check_shape
from ..tables.tidying import is_total
from .records import read_messages
from .regular import regular_grid, regular_records
from .source import Delivery

LONGEST_LINE = 1 << 20
_MOST_BYTES = 32 << 20
_HEAD_LINES = 200
_LINES_IN_A_CELL = 20
_FEW_LINES = 32
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*\{)')


class Lines:
    """Turns bytes into rows. A line counts once it has ended, so half a line is never a row.

    The first lines say whether it is JSON or delimited text. `layout` is what they said, as JSON;
    with it, a reader can start in the middle of a file.
    """

    def __init__(self, options: TextOptions, layout: dict[str, Any] | None = None) -> None:
        self.layout = layout
        self.held = b""
        """The bytes that are not rows yet."""
        self._options, self._encoding = options, options.encoding or "utf-8"
        self._overlong, self._line_bytes = False, 256
        self._earlier_names: list[str] = []

    def start_over(self) -> None:
        """Expect the start of a file again."""
        self._earlier_names = (self.layout or {}).get("names", self._earlier_names)
        self.layout, self.held, self._overlong = None, b"", False

    def bytes_for(self, rows: int) -> int:
        """How much to read for about so many rows."""
        return min(rows * self._line_bytes, _MOST_BYTES)

    def rows_in(self, size: int) -> int:
        return size // self._line_bytes

    def feed(self, data: bytes, into: Delivery, *, last: bool = False) -> None:
        """Read on. `last` says that nothing follows, so that an open line is whole."""
        lines = (self.held + data).splitlines(keepends=True)
        if lines:
            self._line_bytes = 1 + (len(self.held) + len(data)) // len(lines)
        self.held = b"" if last or not lines or lines[-1].endswith((b"\n", b"\r")) else lines.pop()
        if self._overlong and lines:
            self._overlong, lines = False, lines[1:]
        if len(self.held) > LONGEST_LINE:
            if not self._overlong:
                into.reject(self.held, f"is longer than {LONGEST_LINE >> 20} MiB")
            self._overlong, self.held = True, b""
        waiting = self._start(lines, into, last) if self.layout is None else lines
        if self.layout == {}:
            self._read_records([line for line in waiting if line.strip()], into)
        else:
            waiting = self._read_cells(waiting, into, last) if self.layout else waiting
            self.held = b"".join(waiting) + self.held

    def _start(self, lines: list[bytes], into: Delivery, last: bool) -> list[bytes]:
        """Settle the layout if these lines allow it, and return those that it did not use up."""
        if lines and b"\0" in lines[0][:200]:
            raise InputError("A stream is CSV or JSON Lines in UTF-8, and this is not such text.")
        lines[:1] = [line.removeprefix(codecs.BOM_UTF8) for line in lines[:1]]
        filled = [line for line in lines[:_HEAD_LINES] if line.strip() and line[:1] != b"#"]
        # The second line too, as a stream may be joined in the middle of a message.
        if any(map(_JSON.match, filled[:2])):
            self.layout = {}
            return lines
        if filled and filled[0].strip() in (b"[", b"{"):
            raise InputError("This JSON is spread over many lines. A stream has a record on each.")
        if len(filled) < 2 - last:
            return lines[-_HEAD_LINES // 2 :]
        head = "".join(line.rstrip(b"\r\n").decode(self._encoding, "replace") + "\n"
                       for line in lines[:_HEAD_LINES])  # fmt: skip
        found = find_layout(head, self._options)
        check_shape(0, len(found.names))
        names = found.names
        if any(names) and not names[-1] and filled[-1].rstrip().endswith(found.separator.encode()):
            names = names[:-1]  # Every line ends in a separator.
        # A writer that does not know of a rotation writes no new header.
        if not any(names) and len(names) == len(self._earlier_names):
            names = self._earlier_names
        else:
            into.notes += found.notes
        self.layout = {"names": names, "separator": found.separator, "padded": found.padded}
        return lines[found.lines_before_data :]

    def _worth_arrow(self, lines: list[bytes]) -> bool:
        return len(lines) > 2 * _FEW_LINES and codecs.lookup(self._encoding).name == "utf-8"

    def _read_records(self, lines: list[bytes], into: Delivery) -> None:
        sample = Delivery()
        if self._worth_arrow(lines):
            read_messages(lines[:_FEW_LINES], sample)
        if sample.parts and (grid := regular_records(lines, sample.parts[0].schema)):
            into.parts.append(grid)
        else:
            read_messages(lines, into, self._encoding)

    def _read_cells(self, lines: list[bytes], into: Delivery, last: bool) -> list[bytes]:
        """Deliver the rows, and return the lines of a last one whose quoted cell is still open."""
        assert self.layout
        names, mark = self.layout["names"], self.layout["separator"]
        plain, rows, at = not self.layout["padded"], [], 0
        if plain and self._worth_arrow(lines):
            # The very last line may be a sum, which only the loop notices.
            regular = lines[:-_FEW_LINES] if last else lines
            if grid := regular_grid(b"".join(regular), names, mark):
                into.parts.append(grid)
                at = len(regular)
        while at < len(lines):
            line, used = lines[at].rstrip(b"\r\n"), 1
            try:
                if plain and b'"' not in line:
                    cells = line.decode(self._encoding).split(mark)
                else:
                    cells, used = self._quoted(lines[at : at + _LINES_IN_A_CELL])
            except UnicodeError:
                into.reject(line, f"is not {self._encoding} text; set the encoding")
            except csv.Error as error:
                if "end of data" in str(error) and not last and len(lines) < at + _LINES_IN_A_CELL:
                    break
                into.reject(line, "has a quote that is never closed")
            else:
                if len(cells) == len(names) and cells != names and any(cells):
                    rows.append(cells)
                elif row := _mended(cells, names, line, into):
                    rows.append(row)
                else:
                    used = 1
            at += used
        if last and rows and is_total(rows[-1]):
            into.notes.append(
                f"The last row, {wording.quoted(rows.pop()[0])}, is a sum and left out."
            )
        if rows:
            columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
            into.parts.append(pa.table(columns, names=unique_names(names)))
        return lines[at:]

    def _quoted(self, lines: list[bytes]) -> tuple[list[str], int]:
        """The cells of the first record, and how many lines it takes."""
        assert self.layout
        mark = self.layout["separator"]
        texts = (line.decode(self._encoding) for line in lines)
        if mark == " ":
            texts = (text.replace("\t", " ").strip() for text in texts)
        padded = self.layout["padded"]
        reader = csv.reader(texts, delimiter=mark, skipinitialspace=padded, strict=True)
        return next(reader), reader.line_num


def _mended(cells: list[str], names: Sequence[str], line: bytes, into: Delivery) -> list[str]:
    """The row in a line that is not plainly one. Blanks, remarks and headers are no fault."""
    if not "".join(cells).strip() or cells == names or line.startswith(b"#"):
        return []
    if len(cells) > len(names) and not "".join(cells[len(names) :]).strip():
        return cells[: len(names)]
    into.reject(line, f"has {wording.counted(len(cells), 'cell')}, not {len(names):,}")
    return []
