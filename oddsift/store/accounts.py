"""Named accounts, and the limit on guessing their passwords. Werkzeug does the hashing (scrypt)."""

import hmac
import secrets
import time
from contextlib import suppress
from functools import cache

import sqlalchemy as sa
from werkzeug.security import check_password_hash, generate_password_hash

from ..errors import InputError
from .owners import EVERYONE
from .schema import accounts, failed_logins, owners, reviews, shares, writing

MAX_NAME = 100
MIN_PASSWORD = 10
LOCKOUT = 300
"""Seconds for which a failed login counts."""
TRIES_FROM_ONE_ADDRESS = 10
TRIES_IN_ALL = 100
"""For one name from anywhere, or for any names from one address."""

_STAMP = sa.select(accounts.c.stamp).where(accounts.c.name == sa.bindparam("name"))


def checked_name(name: str) -> str:
    """Names are compared without regard to case, as e-mail addresses are."""
    name = name.strip().lower()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()) or name == EVERYONE:
        raise InputError(f"A name needs 1 to {MAX_NAME} printable characters, and is not *.")
    return name


def _credentials(password: str | None) -> dict[str, str | None]:
    if password is not None and len(password) < MIN_PASSWORD:
        raise InputError(f"A password needs at least {MIN_PASSWORD} characters.")
    hashed = password and generate_password_hash(password)
    return {"password_hash": hashed, "stamp": secrets.token_hex(16)}


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex(16))


class Accounts:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def names(self) -> list[str]:
        with self._engine.connect() as connection:
            return sorted(connection.scalars(sa.select(accounts.c.name)))

    def stamp(self, name: str) -> str | None:
        """A login is good while this stays the same. It changes with the password."""
        with self._engine.connect() as connection:
            return connection.scalar(_STAMP, {"name": name})

    def add(self, name: str, password: str | None) -> None:
        values = {"name": checked_name(name)} | _credentials(password)
        try:
            with writing(self._engine) as connection:
                connection.execute(accounts.insert(), values)
        except sa.exc.IntegrityError as error:
            raise InputError(f"There already is an account {values['name']}.") from error

    def set_password(self, name: str, password: str) -> None:
        change = accounts.update().where(accounts.c.name == self._known(name))
        with writing(self._engine) as connection:
            connection.execute(change.values(_credentials(password)))

    def remove(self, name: str, heir: str | None) -> None:
        """Their labels stay, under their name. Their reviews go to `heir`."""
        name = self._known(name)
        theirs = (owners.c.name == name) & owners.c.id.in_(sa.select(reviews.c.id))
        with writing(self._engine) as connection:
            if heir and checked_name(heir) != name:
                connection.execute(owners.update().where(theirs).values(name=self._known(heir)))
            elif connection.scalar(sa.select(sa.exists().where(theirs))):
                raise InputError(f"{name} owns reviews. Say who gets them with --give-to.")
            connection.execute(shares.delete().where(shares.c.name == name))
            connection.execute(accounts.delete().where(accounts.c.name == name))

    def _known(self, name: str) -> str:
        if self.stamp(name := checked_name(name)) is None:
            raise InputError(f"There is no account {name}.")
        return name

    def token(self, name: str, key: str) -> str:
        """For a program that acts as this account. A new password revokes it."""
        name = self._known(name)
        signed = f"token {name} {self.stamp(name)}".encode()
        return f"{name.encode().hex()}.{hmac.new(key.encode(), signed, 'sha256').hexdigest()}"

    def bearer_of(self, token: str, key: str) -> str | None:
        with suppress(ValueError):
            name = bytes.fromhex(token.partition(".")[0]).decode()
            if hmac.compare_digest(token.encode(), self.token(name, key).encode()):
                return name
        return None

    def verify(self, name: str, password: str) -> str | None:
        """The account's stamp, if the password is right. An unknown name takes just as long."""
        with self._engine.connect() as connection:
            found = connection.execute(accounts.select().where(accounts.c.name == name)).first()
        matches = check_password_hash((found and found.password_hash) or _decoy(), password)
        return found.stamp if found and matches else None


class Failures:
    """Recent failed logins. They are in the database so that every web process counts them."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def too_many(self, name: str, address: str) -> bool:
        named, here = failed_logins.c.name == name, failed_logins.c.address == address
        counts = [sa.func.count(sa.case((each, 1))) for each in (named & here, named, here)]
        query = sa.select(*counts).where(failed_logins.c.at > time.time() - LOCKOUT)
        with self._engine.connect() as connection:
            both, *either = connection.execute(query).one()
        return both >= TRIES_FROM_ONE_ADDRESS or max(either) >= TRIES_IN_ALL

    def add(self, name: str, address: str) -> None:
        now = time.time()
        with writing(self._engine) as connection:
            connection.execute(failed_logins.delete().where(failed_logins.c.at < now - LOCKOUT))
            connection.execute(failed_logins.insert().values(name=name, address=address, at=now))
