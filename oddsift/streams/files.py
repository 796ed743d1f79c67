"""Sources that are lines of text: a file that may grow and be rotated, and standard input."""

import os
import stat
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from typing import Any, BinaryIO

from ..errors import InputError
from ..tables import TextOptions
from .lines import Lines
from .source import WAIT, Delivery, Source

_BLOCK = 1 << 16
_MOST_BLOCKS = 256
_MARK = 256


class GrowingFile(Source):
    """Reads a file from its start, or from `position`, and with `follow` waits for more.

    A file that is renamed away is read to its end before its successor is opened. One that is cut
    short or rewritten is read again from its start. `locate` gives the path for every opening, and
    may refuse it.
    """

    def __init__(
        self,
        locate: Callable[[], Path],
        options: TextOptions,
        position: dict[str, Any] | None = None,
        *,
        follow: bool = True,
    ) -> None:
        self._locate, self._follow = locate, follow
        self._file: BinaryIO | None = None
        self._resume = position
        self._lines = Lines(options, position and position["layout"])
        self._offset = self._mark = 0

    def read(self) -> Delivery | None:
        delivery = Delivery()
        try:
            arrived = self._read(self._file or self._open(), delivery)
            self.trouble = ""
        except OSError as error:
            if not self._follow:
                raise
            self.trouble, arrived = f"Waiting for the file: {error.strerror or error}.", False
        if arrived:
            return delivery
        time.sleep(WAIT / 2)
        return None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _open(self) -> BinaryIO:
        path, resume = self._locate(), self._resume
        if resume:
            # It may have been rotated while nobody was reading.
            with os.scandir(path.parent) as entries:
                same = [e for e in entries if e.inode() == resume["inode"] and not e.is_symlink()]
            path = next((Path(e.path) for e in same if e.name.startswith(path.stem)), path)
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"{path.name} is not a plain file. Pipe it into `oddsift stream -`.")
        self._file, self._resume = path.open("rb", buffering=0), None
        self._offset, self._mark = (resume["offset"], resume["mark"]) if resume else (0, 0)
        return self._file

    def _read(self, file: BinaryIO, into: Delivery) -> bool:
        about = os.fstat(file.fileno())
        if about.st_size < self._offset or _mark_at(file, self._offset) != self._mark:
            into.notes.append("The file was cut short or replaced, and is read from its start.")
            self._begin_again(into)
        # Asked first, so that lines written just before the rename are still read.
        replaced = self._follow and self._is_replaced(about)
        data = _bytes_at(file, self._offset, self._lines.bytes_for(self.appetite))
        self._offset += len(data)
        self._mark = _mark_at(file, self._offset)
        self.ended = not self._follow and self._offset >= about.st_size
        self._lines.feed(data, into, last=self.ended or (replaced and not data))
        done = self._offset - len(self._lines.held)
        mark, layout = _mark_at(file, done), self._lines.layout
        into.position = {"inode": about.st_ino, "offset": done, "mark": mark, "layout": layout}
        self.backlog = self._lines.rows_in(max(about.st_size - self._offset, 0))
        if replaced and not data:
            self._begin_again(into)
            self.close()
        return bool(data or into.parts or into.notes or into.malformed)

    def _is_replaced(self, about: os.stat_result) -> bool:
        """Only once the new file has content: until then, the writer may still hold the old."""
        with suppress(FileNotFoundError):
            now = self._locate().stat()
            return not os.path.samestat(about, now) and now.st_size > 0
        return False

    def _begin_again(self, into: Delivery) -> None:
        if self._lines.held.strip():
            into.reject(self._lines.held, "was never finished")
        self._lines.start_over()
        self._offset = self._mark = 0


def _bytes_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _mark_at(file: BinaryIO, offset: int) -> int:
    """A checksum of the bytes before `offset`, which tells a rewritten file from a longer one."""
    return zlib.crc32(_bytes_at(file, max(offset - _MARK, 0), min(offset, _MARK)))


class Pipe(Source):
    """Reads what `receive` gives until that is empty. A full queue makes the writer wait."""

    def __init__(self, receive: Callable[[int], bytes], options: TextOptions) -> None:
        self._lines = Lines(options)
        self._blocks: Queue[bytes] = Queue(_MOST_BLOCKS)
        threading.Thread(target=self._fill, args=(receive,), daemon=True).start()

    def _fill(self, receive: Callable[[int], bytes]) -> None:
        try:
            while block := receive(_BLOCK):
                self._blocks.put(block)
        finally:
            self._blocks.put(b"")

    def read(self) -> Delivery | None:
        try:
            blocks = [self._blocks.get(timeout=WAIT)]
        except Empty:
            return None
        wanted = self._lines.bytes_for(self.appetite)
        while (wanted := wanted - len(blocks[-1])) > 0 and not self._blocks.empty():
            blocks.append(self._blocks.get())
        delivery, self.ended = Delivery(), not blocks[-1]
        self._lines.feed(b"".join(blocks), delivery, last=self.ended)
        return delivery
