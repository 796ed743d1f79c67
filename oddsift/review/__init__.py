"""The one loop (ingest, ask, tell), and what the analyst is shown of it."""

from .asking import MADE_UP, Query
from .loop import Review

__all__ = ["MADE_UP", "Query", "Review"]
