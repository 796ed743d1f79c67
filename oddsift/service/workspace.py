"""Everything that pages and routes can ask for. It holds no models and imports none."""

import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..store.home import Home
from ..store.reviews import Record, Reviews, Summary
from ..store.schema import open_database
from .local import LocalWorker
from .settings import Settings

MAX_NAME = 200


class Workspace:
    def __init__(self, home: Home, worker: LocalWorker | None = None) -> None:
        self.home = home
        self.worker = worker or LocalWorker(home)
        self._reviews = Reviews(open_database(home.database))

    def summaries(self) -> list[Summary]:
        return self._reviews.summaries()

    def record(self, review_id: str) -> Record:
        return self._reviews.get(review_id)

    def settings(self, review_id: str) -> Settings:
        return Settings(**self.record(review_id).settings)

    def rename(self, review_id: str, name: str) -> None:
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise InputError(f"A name needs 1 to {MAX_NAME} characters.")
        self._reviews.update(review_id, name=name.strip())

    def delete(self, review_id: str) -> None:
        self.worker.call("delete", review_id=review_id)

    def start_import(self, upload_id: str, file_name: str, **reading: Any) -> None:
        """Read a file that `home.receive` stored. It becomes a review only if it can be read."""
        name = file_name[-MAX_NAME:]
        self.worker.call("start_import", review_id=upload_id, file_name=name, reading=reading)

    def copy_file(self, review_id: str) -> str:
        """Receive a review's file again, to be read another way as a new review."""
        with self.home.file_of(review_id).open("rb") as stream:
            return self.home.receive(stream)

    def import_status(self, review_id: str) -> dict[str, Any]:
        """Wait briefly for an import. One that failed is cleared away, and its cause raised."""
        status = self.ask(review_id, "status", wait=True)
        if not status["ready"] and status["job"]["state"] != "running":
            self.abandon_import(review_id)
            raise InputError(status["job"]["error"] or "Opening the file was cancelled.")
        return status

    def abandon_import(self, review_id: str) -> None:
        self.worker.call("abandon", review_id=review_id)

    def start_example(self, name: str) -> str:
        return self.worker.call("start_example", name=name)

    def ask(self, review_id: str, method: str, /, **arguments: Any) -> Any:
        """Call one of `offers.OFFERS` on the review's session in the worker."""
        return self.worker.call("ask", review_id=review_id, method=method, arguments=arguments)

    def download(self, review_id: str, method: str, /, **arguments: Any) -> IO[bytes]:
        """The file that a method of the session writes to `path`; it is gone once closed."""
        folder = Path(tempfile.mkdtemp(dir=self.home.folder("downloads")))
        try:
            self.ask(review_id, method, path=str(folder / "file"), **arguments)
            return (folder / "file").open("rb")
        finally:
            shutil.rmtree(folder, ignore_errors=True)
