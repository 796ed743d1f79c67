"""Maximising a function over a box, with many points evaluated at once."""

from collections.abc import Callable

import numpy as np
import scipy  # It loads each of its parts when first used.

Objective = Callable[[np.ndarray], np.ndarray]
Box = tuple[np.ndarray, np.ndarray]


def swarm(
    objective: Objective, box: Box, rng: np.random.Generator, particles: int, iterations: int
) -> np.ndarray:
    """Particle swarm (Kennedy and Eberhart 1995). Returns the particles' records, best first."""
    low, high = box
    x = rng.uniform(low, high, (particles, len(low)))
    v = rng.uniform(low - high, high - low, x.shape)
    own, values = x.copy(), objective(x)
    for _ in range(iterations):
        leader, record = own[values.argmax()].copy(), values.max()
        v = 0.5 * (v + rng.random(x.shape) * (own - x) + rng.random(x.shape) * (leader - x))
        x = np.clip(x + v, low, high)
        now = objective(x)
        better = now > values
        own[better], values[better] = x[better], now[better]
        gain = values.max() - record
        if gain > 0 and min(gain, np.linalg.norm(own[values.argmax()] - leader)) <= 1e-8:
            break
    return own[np.argsort(-values, kind="stable")]


def evolution(
    objective: Objective, box: Box, rng: np.random.Generator, particles: int, iterations: int
) -> np.ndarray:
    """SciPy's differential evolution. Returns the last population, best first."""
    result = scipy.optimize.differential_evolution(
        lambda x: -objective(x.T),
        np.column_stack(box),
        maxiter=iterations,
        init=rng.uniform(*box, (max(particles, 5), len(box[0]))),
        rng=rng,
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    return result.population[np.argsort(result.population_energies, kind="stable")]


OPTIMISERS = {"swarm": swarm, "differential-evolution": evolution}
