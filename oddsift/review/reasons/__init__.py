"""Why a row is odd, in its own columns and units."""

from .explainer import Explainer, Norms
from .findings import Finding, figure

__all__ = ["Explainer", "Finding", "Norms", "figure"]
