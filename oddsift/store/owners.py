"""Whose each review or upload is, and with whom it is shared."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from .schema import owners, reviews, shares, writing

OPERATOR = ""
"""Whoever uses oddsift with no account: on its own machine, or with the server's token."""
EVERYONE = "*"


@dataclass(frozen=True)
class Access:
    owner: str = OPERATOR
    members: frozenset[str] = frozenset()

    def admits(self, user: str) -> bool:
        return user == self.owner or not self.members.isdisjoint((user, EVERYONE))


_id = sa.bindparam("id", type_=sa.String)
_OWNERS = sa.select(owners.c.id, sa.true(), owners.c.name)
_MEMBERS = sa.select(shares.c.review_id, sa.false(), shares.c.name)
_OF_ALL = sa.union_all(_OWNERS, _MEMBERS)
_OF_ONE = sa.union_all(_OWNERS.where(owners.c.id == _id), _MEMBERS.where(shares.c.review_id == _id))


class Owners:
    """What nobody has claimed is the operator's, so one person's database needs no rows here."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def claim(self, new_id: str, user: str) -> None:
        if user != OPERATOR:
            with writing(self._engine) as connection:
                connection.execute(owners.insert().values(id=new_id, name=user, since=time.time()))

    def of(self, review_id: str) -> Access:
        return self._read(_OF_ONE, id=review_id).get(review_id, Access())

    def of_all(self) -> dict[str, Access]:
        return self._read(_OF_ALL)

    def _read(self, query: sa.CompoundSelect, **values: str) -> dict[str, Access]:
        found: dict[str, Access] = {}
        with self._engine.connect() as connection:
            for review_id, owns, name in connection.execute(query, values):
                old = found.get(review_id, Access())
                found[review_id] = (
                    Access(name, old.members) if owns else Access(old.owner, old.members | {name})
                )
        return found

    def share(self, review_id: str, members: Collection[str]) -> None:
        with writing(self._engine) as connection:
            connection.execute(reviews.select().where(reviews.c.id == review_id).with_for_update())
            connection.execute(shares.delete().where(shares.c.review_id == review_id))
            for name in set(members):
                connection.execute(shares.insert().values(review_id=review_id, name=name))

    def forget(self, review_id: str) -> None:
        with writing(self._engine) as connection:
            connection.execute(owners.delete().where(owners.c.id == review_id))

    def sweep(self, before: float) -> None:
        """Forget claims made `before` that time on what never became a review."""
        unused = owners.c.id.not_in(sa.select(reviews.c.id))
        with writing(self._engine) as connection:
            connection.execute(owners.delete().where(unused, owners.c.since < before))
