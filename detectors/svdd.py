"""Support vector descriptions: detectors that draw a boundary, and can be fitted to labels."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Indices, Rows, Scores, Seed
from .base import Detector
from .description import OUTSIDE, Problem, Terms, describe
from .heuristics import choose_cost, choose_gamma, search_cost
from .parameters import draw_rows, require_choice, require_positive, require_share
from .rbf import Gram
from .svdd_entries import COST_RULES, GAMMA_RULES

_SAMPLE = 5000
_SIGNS = {"anomaly": 1, "normal": -1, "unsure": 0, None: 0, 1: 1, -1: -1, 0: 0}


def _signs(labels: Any, rows: int) -> Indices:
    if labels is None:
        return np.zeros(rows, np.int8)
    try:
        signs = np.array([_SIGNS[label] for label in labels], np.int8)
    except (KeyError, TypeError):
        raise ValueError(
            "labels must each be 'anomaly' or 1, 'normal' or -1, or None or 0 for no label."
        ) from None
    if len(signs) != rows:
        raise ValueError(f"There are {len(signs)} labels for {rows} rows.")
    return signs


class SVDD(Detector):
    """Support vector data description (Tax and Duin 2004), with a Gaussian kernel.

    The oddness of a row is its distance past the smallest sphere, in kernel space, that holds all
    but about a share `nu` of the rows. At most `max_samples` rows, and all labelled ones, shape it.

    `gamma` and `C` are chosen by `gamma_rule` and `cost_rule` unless given. As published, labels
    are ignored. With `trust_labels`, normal rows must lie inside and anomalies are left out.

    Attributes:
        gamma_, C_: the width and the cost used.
        description_: support vectors, coefficients, `rho` and `radius`.
        sample_: positions of the rows that the model was fitted on.
        dual_coef_: the signed coefficient of each of those rows; they add up to 1.
    """

    def __init__(
        self,
        *,
        nu: float = 0.1,
        gamma: float | str | None = None,
        gamma_rule: str = "scale",
        C: float | None = None,
        cost_rule: str = "auto",
        trust_labels: bool = False,
        max_samples: int | float = _SAMPLE,
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.nu = nu
        self.gamma = gamma
        self.gamma_rule = gamma_rule
        self.C = C
        self.cost_rule = cost_rule
        self.trust_labels = trust_labels
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, *, labels: Any = None) -> Self:
        """Learn `X`, shape (n, d). `y` is ignored, as by every outlier detector.

        `labels` has an entry per row: 'anomaly' or 1, 'normal' or -1, and None or 0 for no label.
        """
        self._check_contamination()
        self.__dict__.pop("offset_", None)
        self._set_threshold(self._fit(self._rows(X, reset=True), labels))
        return self

    def problem(self) -> Problem:
        """The fitted sample, ready to be solved again and again for other labels."""
        return Problem(Gram(self._points, self.gamma_), self._unlabelled)

    def cost_for(self, rows: int) -> float:
        """The cost for another number of training rows: a fixed or searched one stays."""
        if self.C is not None or self.cost_rule == "search":
            return self.C_
        return choose_cost(self.cost_rule, rows, self.nu)

    def terms(self, cost: float, *, trust: bool) -> Terms:
        """The bounds of this model's dual."""
        published = self._published(cost)
        if not trust:
            return published
        low = published.anomaly[0]
        return replace(published, normal=max(published.normal, 1.0), anomaly=(low, 0.0))

    def _published(self, cost: float) -> Terms:
        return Terms(cost, cost, (0.0, cost))

    def _fit(self, X: Rows, labels: Any = None) -> Scores:
        signs = _signs(labels, len(X))
        rng = np.random.default_rng(self.random_state)
        sample = draw_rows(len(X), self.max_samples, _SAMPLE, rng)
        gram = self._choose(X[sample])
        terms = self.terms(self.C_, trust=self.trust_labels)
        self._points, self._unlabelled = gram.points, describe(gram, self.C_)[1]
        others = np.setdiff1d(np.flatnonzero(signs), sample)
        self.sample_ = np.concatenate([sample, others])
        problem = Problem(gram, self._unlabelled).with_rows(X[others])
        self.description_, self.dual_coef_ = problem.solve(signs[self.sample_], terms)
        return self._score(X)

    def _choose(self, X: Rows) -> Gram:
        nu = require_share("nu", self.nu)
        rule = require_choice("cost_rule", self.cost_rule, COST_RULES)
        self.C_ = choose_cost(rule, len(X), nu) if self.C is None else require_positive("C", self.C)
        gamma = self.gamma
        if gamma is None:
            gamma = require_choice("gamma_rule", self.gamma_rule, GAMMA_RULES)
        if isinstance(gamma, str):
            gamma = choose_gamma(require_choice("gamma", gamma, GAMMA_RULES), X, self.C_)
        self.gamma_ = require_positive("gamma", gamma)
        gram = Gram(X, self.gamma_)
        if self.C is None and rule == "search":
            self.C_ = search_cost(gram, nu)
        self.C_ = max(self.C_, 1 / len(X))
        return gram

    def _score(self, X: Rows) -> Scores:
        return self.description_.decision(X)

    def _auto_threshold(self, scores: Scores) -> float:
        return OUTSIDE


class SVDDNeg(SVDD):
    """SVDD with negative examples (Tax and Duin 2004): anomalies must lie outside, at cost `C2`.

    `C2` is `C` unless given. As published, a normal label changes nothing; see `trust_labels`.
    """

    def __init__(
        self,
        *,
        nu: float = 0.1,
        gamma: float | str | None = None,
        gamma_rule: str = "scale",
        C: float | None = None,
        C2: float | None = None,
        cost_rule: str = "auto",
        trust_labels: bool = False,
        max_samples: int | float = _SAMPLE,
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.nu = nu
        self.gamma = gamma
        self.gamma_rule = gamma_rule
        self.C = C
        self.C2 = C2
        self.cost_rule = cost_rule
        self.trust_labels = trust_labels
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def terms(self, cost: float, *, trust: bool) -> Terms:
        terms = super().terms(cost, trust=trust)
        return replace(terms, anomaly=(-1.0, 0.0)) if trust and self.C2 is None else terms

    def _published(self, cost: float) -> Terms:
        return Terms(cost, cost, (-self._label_cost(cost), 0.0))

    def _label_cost(self, cost: float) -> float:
        return cost if self.C2 is None else require_positive("C2", self.C2)


class SSAD(SVDDNeg):
    """Semi-supervised anomaly detection (Görnitz, Kloft, Rieck and Brefeld 2013).

    Labelled rows of both kinds must clear the boundary by a margin, at cost `C2`; `kappa` weighs
    that margin. While the labels are too few to carry `kappa`, it counts as 0. The oddness is
    ρ - g(x), which without labels orders rows as SVDD does.
    """

    def __init__(
        self,
        *,
        nu: float = 0.1,
        kappa: float = 1.0,
        gamma: float | str | None = None,
        gamma_rule: str = "scale",
        C: float | None = None,
        C2: float | None = None,
        cost_rule: str = "auto",
        trust_labels: bool = False,
        max_samples: int | float = _SAMPLE,
        contamination: float | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.nu = nu
        self.kappa = kappa
        self.gamma = gamma
        self.gamma_rule = gamma_rule
        self.C = C
        self.C2 = C2
        self.cost_rule = cost_rule
        self.trust_labels = trust_labels
        self.max_samples = max_samples
        self.contamination = contamination
        self.random_state = random_state

    def terms(self, cost: float, *, trust: bool) -> Terms:
        terms = super().terms(cost, trust=trust)
        # One trusted label could carry all of kappa, and would then be the whole model.
        return replace(terms, kappa_per_label=0.05) if trust else terms

    def _published(self, cost: float) -> Terms:
        second = self._label_cost(cost)
        kappa = require_positive("kappa", self.kappa)
        return Terms(cost, second, (-second, 0.0), kappa)
