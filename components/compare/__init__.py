"""The Compare page: which detector to trust on this table, and the evidence for it."""

from .page import layout, register

__all__ = ["layout", "register"]
