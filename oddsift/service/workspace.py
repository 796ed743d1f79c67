"""Everything that pages and routes can ask for. It holds no models and imports none."""

import copy
import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import IO, Any

from ..errors import InputError, NotFoundError, UnavailableError
from ..store.accounts import Accounts
from ..store.home import Home, check_id, new_id
from ..store.owners import EVERYONE, OPERATOR, Access, Owners
from ..store.reviews import Record, Reviews, Summary
from .live.keeper import keep_running
from .settings import Settings
from .transport import Transport, transport_for

MAX_NAME = 200


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name).strip()


class Workspace:
    """The one gate to reviews: to a user who may not see one, it does not exist.

    `user` says who is asking. Every method that takes an id goes through `access`.
    """

    def __init__(self, home: Home, worker: Transport | None = None) -> None:
        self.home, self.worker = home, worker or transport_for(home)
        self.user: Callable[[], str] = lambda: OPERATOR
        self._reviews, self._owners = Reviews(home.engine), Owners(home.engine)
        self._closed = threading.Event()

    def acting_for(self, user: Callable[[], str]) -> "Workspace":
        theirs = copy.copy(self)
        theirs.user = user
        return theirs

    def close(self) -> None:
        """End the background work, for whomever it was done."""
        self._closed.set()
        self.worker.close()

    def access(self, review_id: str) -> Access:
        access = self._owners.of(check_id(review_id))
        if not access.admits(self.user()):
            raise NotFoundError
        return access

    def _check_owner(self, review_id: str, verb: str) -> None:
        if self.access(review_id).owner != self.user():
            raise InputError(f"Only the review's owner can {verb} it.")

    def _claim(self) -> str:
        """A new id, for an upload or a review of this user's."""
        self._owners.claim(claimed := new_id(), self.user())
        return claimed

    def people(self) -> list[str]:
        return Accounts(self.home.engine).names()

    def health(self) -> int:
        """The number of workers. Raises UnavailableError if a request could not be served."""
        self._owners.of("")
        if not (workers := self.worker.count()):
            raise UnavailableError("No worker is running.")
        return workers

    def summaries(self) -> list[Summary]:
        # In this order, a review made or deleted meanwhile is never taken for the operator's.
        before, summaries = self._owners.of_all(), self._reviews.summaries()
        known, user = before | self._owners.of_all(), self.user()
        paired = ((each, known.get(each.record.id, Access())) for each in summaries)
        return [replace(each, mine=its.owner == user) for each, its in paired if its.admits(user)]

    def record(self, review_id: str) -> Record:
        self.access(review_id)
        return self._reviews.get(review_id)

    def settings(self, review_id: str) -> Settings:
        return Settings(**self.record(review_id).settings)

    def rename(self, review_id: str, name: str) -> None:
        self._check_owner(review_id, "rename")
        if not 0 < len(name := _printable(name)) <= MAX_NAME:
            raise InputError(f"A name needs 1 to {MAX_NAME} characters.")
        self._reviews.update(review_id, name=name)

    def share(self, review_id: str, members: Collection[str]) -> None:
        """Let exactly these people, besides the owner, open, label and export the review."""
        self._check_owner(review_id, "share")
        if unknown := set(members) - {EVERYONE, *self.people()}:
            raise InputError(f"There is no account {min(unknown)!r}.")
        self._owners.share(self.record(review_id).id, members)

    def delete(self, review_id: str) -> None:
        self._check_owner(review_id, "delete")
        self.worker.call("delete", review_id=review_id)

    def receive(self, stream: IO[bytes]) -> str:
        """Store an upload of this user's, and return the id of the review that it may become."""
        return self.home.receive(stream, self._claim())

    def start_import(self, upload_id: str, file_name: str, **reading: Any) -> None:
        """Read a file that `receive` stored. It becomes a review only if it can be read."""
        self._check_owner(upload_id, "import")
        name = _printable(file_name)[-MAX_NAME:]
        self.worker.call("start_import", review_id=upload_id, file_name=name, reading=reading)

    def copy_file(self, review_id: str) -> str:
        """Receive a review's file again, to be read another way as a new review."""
        with self.home.open(self.record(review_id).id) as stream:
            return self.receive(stream)

    def import_status(self, review_id: str) -> dict[str, Any]:
        """Wait briefly for an import. One that failed is cleared away, and its cause raised."""
        status = self.ask(review_id, "status", wait=True)
        if not status["ready"] and status["job"]["state"] != "running":
            self.abandon_import(review_id)
            raise InputError(status["job"]["error"] or "Opening the file was cancelled.")
        return status

    def abandon_import(self, review_id: str) -> None:
        self._check_owner(review_id, "abandon")
        self.worker.call("abandon", review_id=review_id)

    def start_example(self, name: str) -> str:
        self.worker.call("start_example", review_id=(review_id := self._claim()), name=name)
        return review_id

    def start_stream(self, name: str, changes: dict[str, Any], upload_id: str | None = None) -> str:
        """Start a stream with these settings; a replay plays an upload. Returns its review's id."""
        self._check_owner(review_id := upload_id or self._claim(), "replay")
        name = _printable(name)[-MAX_NAME:]
        self.worker.call("start_stream", review_id=review_id, name=name, changes=changes)
        return review_id

    def running_streams(self) -> set[str]:
        return {
            each
            for each in self._reviews.running_streams()
            if self._owners.of(each).admits(self.user())
        }

    def resume_streams(self) -> None:
        keep_running(self._reviews, self.worker, self._closed)

    def ask(self, review_id: str, method: str, /, **arguments: Any) -> Any:
        """Call one of `offers.OFFERS` on the review's session in the worker.

        An offer that takes `author` is given the user. One that reads an upload takes it as
        `upload={"id": ...}`, which must be the user's own.
        """
        return self._offer("ask", review_id, method, arguments)

    def download(self, review_id: str, method: str, /, **arguments: Any) -> IO[bytes]:
        """The file that an offer writes to `path`; it is gone once closed."""
        file_id = self._offer("download", review_id, method, arguments)
        try:
            return self.home.open(review_id, file_id)
        finally:
            self.home.remove_files(review_id, file_id)

    def _offer(self, how: str, review_id: str, method: str, arguments: dict[str, Any]) -> Any:
        self.access(review_id)
        if upload := arguments.get("upload"):
            self._check_owner(upload["id"], "use")
        return self.worker.call(
            how, review_id=review_id, method=method, arguments=arguments, author=self.user()
        )
