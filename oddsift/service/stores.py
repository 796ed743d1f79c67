"""Everything outside its own memory that a worker's sessions use."""

from dataclasses import dataclass

import sqlalchemy as sa

from ..store.cache import Cache
from ..store.home import Home
from ..store.reviews import Reviews
from .crew import Crew


@dataclass(frozen=True)
class Stores:
    home: Home
    engine: sa.Engine
    reviews: Reviews
    cache: Cache
    crew: Crew | None = None
    """A team's workers, for work that can be spread."""
