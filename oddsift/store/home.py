"""The folder that holds everything oddsift stores."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, ClassVar

from platformdirs import user_data_path

from ..errors import InputError, NotFoundError

if TYPE_CHECKING:
    import sqlalchemy as sa

ABANDONED_AFTER = 24 * 3600


def new_id() -> str:
    return secrets.token_hex(8)


def check_id(text: object) -> str:
    if not (isinstance(text, str) and re.fullmatch(r"[0-9a-f]{16}", text)):
        raise NotFoundError
    return text


def file_name(*ids: str) -> str:
    return "-".join(map(check_id, ids))


@dataclass(frozen=True)
class Home:
    root: Path
    shared: ClassVar[bool] = False

    @staticmethod
    def from_environment() -> "Home":
        root = Path(os.environ.get("ODDSIFT_HOME") or user_data_path("oddsift")).absolute()
        database_url, redis_url = os.environ.get("DATABASE_URL"), os.environ.get("REDIS_URL")
        if not (database_url or redis_url):
            return Home(root)
        if not (database_url and redis_url):
            raise InputError(
                "Set both DATABASE_URL and REDIS_URL to work as a team, or neither to keep "
                "everything on this machine."
            )
        if not all(map(find_spec, ("celery", "psycopg", "redis"))):
            raise InputError("DATABASE_URL and REDIS_URL need more: pip install 'oddsift[team]'.")
        from .shared import SharedHome

        return SharedHome(root, database_url, redis_url)

    def folder(self, name: str) -> Path:
        """A subfolder that only this user can read."""
        path = self.root / name
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        path.mkdir(0o700, exist_ok=True)
        return path

    @property
    def database(self) -> "Path | sa.URL":
        return self.folder("database") / "oddsift.sqlite"

    @cached_property
    def engine(self) -> "sa.Engine":
        from .schema import open_database  # Slow, and `serve` starts the worker before it.

        return open_database(self.database)

    def file_of(self, *ids: str) -> Path:
        """Where a review's file is kept, byte for byte; with a second id, one attached to it.

        Only read it: in a team this is a copy. Files change through the methods below.
        """
        return self.folder("files") / file_name(*ids)

    def open(self, *ids: str) -> IO[bytes]:
        return self.file_of(*ids).open("rb")

    def keep(self, path: Path, *ids: str) -> None:
        """Move the file at `path`, which is in one of our folders, to `file_of(*ids)`."""
        path.replace(self.file_of(*ids))

    def attach(self, upload_id: str, review_id: str) -> None:
        """Move an upload to `file_of(review_id, upload_id)`."""
        self.keep(self.file_of(upload_id), review_id, upload_id)

    def upload(self, upload_id: str, reviews: Container[str]) -> Path:
        """A file that was received and has not become a review."""
        if upload_id in reviews or not (path := self.file_of(upload_id)).exists():
            raise NotFoundError("The upload did not arrive. Drop the file again.")
        return path

    def remove_files(self, *ids: str) -> None:
        """Remove a file, and those attached to it."""
        for path in self.folder("files").glob(f"{file_name(*ids)}*"):
            with suppress(PermissionError):  # Windows, while it is being downloaded.
                path.unlink(missing_ok=True)

    def receive(self, stream: IO[bytes], review_id: str | None = None) -> str:
        """Store a file durably, and return the id of the review that it may become."""
        review_id = review_id or new_id()
        path = self.file_of(review_id)
        try:
            with path.open("xb") as out:
                shutil.copyfileobj(stream, out, 1 << 20)
                out.flush()
                os.fsync(out.fileno())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return review_id

    def sweep(self, keep: set[str]) -> None:
        """Remove old uploads that never became a review."""
        for path in self.folder("files").iterdir():
            if path.name[:16] not in keep and time.time() - path.stat().st_mtime > ABANDONED_AFTER:
                path.unlink(missing_ok=True)

    def secret(self, name: str) -> str:
        """A random secret that every process with this home agrees on."""
        path = self.folder("secrets") / name
        if not path.exists():
            draft = path.with_name(new_id())
            draft.write_text(secrets.token_urlsafe(24))
            try:
                path.hardlink_to(draft)
            except FileExistsError:
                pass  # Another process was first, and its secret stands.
            finally:
                draft.unlink()
        return path.read_text()
