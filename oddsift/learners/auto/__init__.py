"""The default learner: a Gaussian-process classifier that starts from the detector's ranking."""

from .student import Auto, AutoStudent, Belief

__all__ = ["Auto", "AutoStudent", "Belief"]
