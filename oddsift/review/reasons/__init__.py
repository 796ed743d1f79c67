"""Why a row is odd, in its own columns and units."""

from .explainer import Explainer
from .findings import Finding, figure
from .norms import Norms

__all__ = ["Explainer", "Finding", "Norms", "figure"]
