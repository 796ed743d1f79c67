"""Which detector to trust on one table: by known labels, by answers, or by neither."""

from .learning import learning_curves
from .result import Comparison
from .running import compare

__all__ = ["Comparison", "compare", "learning_curves"]
