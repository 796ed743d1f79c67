"""The dashboard: pages, panels, thin callbacks and HTTP routes."""

from .factory import create_app

__all__ = ["create_app"]
