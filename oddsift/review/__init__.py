"""The one loop (ingest, ask, tell), and what the analyst is shown of it."""

from .loop import Query, Review

__all__ = ["Query", "Review"]
