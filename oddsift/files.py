"""Writing a file so that a failure leaves the old one whole."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    if not path.is_file():
        # A new file has nothing to lose, and a device or a pipe cannot be replaced.
        with path.open("wb") as out:
            yield out
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as out:
            shutil.copymode(path, draft)
            yield out
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
