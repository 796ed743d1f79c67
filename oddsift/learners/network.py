"""GLAD's network: one hidden layer of sigmoids, then an independent sigmoid for each member.

Its parameters are one float32 vector that holds two matrices, (inputs + 1, hidden) and
(hidden + 1, members). The last row of each is its biases.
"""

import numpy as np
from numba import njit

from oddsift.detectors import in_blocks

_TILE = 64
_RATE = 0.01
_ONE = np.float32(1)


def initial(inputs: int, hidden: int, members: int, rng: np.random.Generator) -> np.ndarray:
    first, second = (
        rng.uniform(0, np.sqrt(6 / (rows + columns)), (rows + 1, columns))
        for rows, columns in ((inputs, hidden), (hidden, members))
    )
    first[-1], second[-1] = 0, -second[:-1].sum(axis=0)
    return np.concatenate([first.ravel(), second.ravel()]).astype(np.float32)


@njit(nogil=True, cache=True)
def _layers(vector: np.ndarray, inputs: int, members: int) -> tuple[np.ndarray, np.ndarray]:
    hidden = (len(vector) - members) // (inputs + 1 + members)
    split = (inputs + 1) * hidden
    return vector[:split].reshape(inputs + 1, hidden), vector[split:].reshape(hidden + 1, members)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _layer(weights: np.ndarray, below: np.ndarray, above: np.ndarray) -> None:
    """Write the sigmoids of one layer. Both panels are (units, rows)."""
    for unit in range(len(above)):
        out = above[unit]
        for row in range(len(out)):
            out[row] = weights[-1, unit]
        for source in range(len(below)):
            weight, values = weights[source, unit], below[source]
            for row in range(len(out)):
                out[row] += weight * values[row]
        for row in range(len(out)):
            # exp(-x) as a short series to the 16th power: within 1e-5 of the sigmoid, and unlike
            # a call of exp it runs on many rows at once.
            t = out[row] * np.float32(-1 / 16)
            t = t if t < _ONE else _ONE
            t = t if t > -_ONE else -_ONE
            e = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * np.float32(1 / 120))
            e = _ONE + t * (_ONE + t * (np.float32(1 / 2) + t * e))
            e *= e
            e *= e
            e *= e
            out[row] = _ONE / (_ONE + e * e)


@njit(nogil=True, cache=True)
def _forward(
    vector: np.ndarray, X: np.ndarray, rows: np.ndarray, panels: tuple[np.ndarray, ...]
) -> None:
    inputs, hidden, trust = panels
    first, second = _layers(vector, len(inputs), len(trust))
    for at in range(len(rows)):
        for column in range(len(inputs)):
            inputs[column, at] = X[rows[at], column]
    _layer(first, inputs, hidden)
    _layer(second, hidden, trust)


@njit(nogil=True, cache=True)
def _panels(vector: np.ndarray, inputs: int, members: int, rows: int) -> tuple[np.ndarray, ...]:
    hidden = _layers(vector, inputs, members)[0].shape[1]
    return (
        np.zeros((inputs, rows), np.float32),
        np.zeros((hidden, rows), np.float32),
        np.zeros((members, rows), np.float32),
    )


@njit(nogil=True, cache=True)
def _relevances(vector: np.ndarray, X: np.ndarray, out: np.ndarray) -> None:
    panels = _panels(vector, X.shape[1], out.shape[1], _TILE)
    for start in range(0, len(X), _TILE):
        rows = np.arange(start, min(start + _TILE, len(X)))
        _forward(vector, X, rows, panels)
        for at in range(len(rows)):
            for member in range(out.shape[1]):
                out[start + at, member] = panels[2][member, at]


def relevances(vector: np.ndarray, X: np.ndarray, members: int) -> np.ndarray:
    """p for each row and member: (n, members)."""
    out = np.empty((len(X), members), np.float32)
    in_blocks(lambda a, b: _relevances(vector, X[a:b], out[a:b]), len(X), 8192)
    return out


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _add_gradient(below: np.ndarray, errors: np.ndarray, gradient: np.ndarray) -> None:
    for unit in range(len(errors)):
        for source in range(len(below)):
            total = np.float32(0)
            for row in range(errors.shape[1]):
                total += errors[unit, row] * below[source, row]
            gradient[source, unit] += total
        for row in range(errors.shape[1]):
            gradient[-1, unit] += errors[unit, row]


@njit(nogil=True, cache=True, error_model="numpy")
def batch_loss(
    vector: np.ndarray,
    X: np.ndarray,
    scores: np.ndarray,
    signs: np.ndarray,
    rows: np.ndarray,
    q: float,
    decay: float,
    gradient: np.ndarray,
) -> float:
    """The loss on `rows`, whose last is the row at the quantile; writes its gradient.

    It sums the mean of AAD's two hinges over the labelled rows, the mean cross-entropy between
    each relevance and 0.5, and `decay` times the squared weights.
    """
    members, size = scores.shape[1], len(rows) - 1
    inputs, hidden, trust = panels = _panels(vector, X.shape[1], members, size + 1)
    _forward(vector, X, rows, panels)
    totals, pulls = np.zeros(size + 1), np.zeros(size + 1)
    loss, labelled = 0.0, 0
    for at in range(size + 1):
        labelled += at < size and signs[rows[at]] != 0
        for member in range(members):
            totals[at] += trust[member, at] * scores[rows[at], member]
    bars = q, totals[size]
    for at in range(size):
        y = signs[rows[at]]
        for hinge in range(2):
            excess = y * (bars[hinge] - totals[at])
            if excess > 0:
                loss += excess / labelled
                pulls[at] -= y / labelled
                pulls[size] += hinge * y / labelled
    for at in range(size + 1):
        share, likelihood = (at < size) / (size * members), 1.0
        for member in range(members):
            p = trust[member, at]
            likelihood *= p * (1 - p) + 1e-9
            trust[member, at] = pulls[at] * scores[rows[at], member] * p * (1 - p) + share * (
                p - 0.5
            )
        loss -= share * np.log(likelihood) / 2
    first, second = _layers(vector, len(inputs), members)
    for weights, slopes in zip((first, second), _layers(gradient, len(inputs), members)):  # noqa: B905
        for source in range(len(weights)):
            factor = decay * (source < len(weights) - 1)
            for unit in range(weights.shape[1]):
                slopes[source, unit] = 2 * factor * weights[source, unit]
                loss += factor * weights[source, unit] ** 2
    errors = np.zeros(hidden.shape, np.float32)
    for unit in range(len(hidden)):
        for member in range(members):
            weight = second[unit, member]
            for at in range(size + 1):
                errors[unit, at] += weight * trust[member, at]
        for at in range(size + 1):
            errors[unit, at] *= hidden[unit, at] * (_ONE - hidden[unit, at])
    first, second = _layers(gradient, len(inputs), members)
    _add_gradient(inputs, errors, first)
    _add_gradient(hidden, trust, second)
    return loss


@njit(nogil=True, cache=True, error_model="numpy")
def train_epoch(
    state: np.ndarray,
    X: np.ndarray,
    scores: np.ndarray,
    signs: np.ndarray,
    batches: np.ndarray,
    q: float,
    decay: float,
) -> float:
    """Take a step of Adam for each row of `batches`, and return the mean loss.

    `state` holds the parameters, and the running means of their gradient and of its square.
    """
    vector, mean, square = state[0], state[1], state[2]
    gradient, loss = np.empty(len(vector), np.float32), 0.0
    for batch in range(len(batches)):
        loss += batch_loss(vector, X, scores, signs, batches[batch], q, decay, gradient)
        for i in range(len(vector)):
            mean[i] += np.float32(0.1) * (gradient[i] - mean[i])
            square[i] += np.float32(0.001) * (gradient[i] * gradient[i] - square[i])
            step = np.float32(_RATE) * mean[i] / (np.sqrt(square[i]) + np.float32(1e-6))
            # Decay leads to denormal numbers, which would slow every later step many times over.
            vector[i] = vector[i] - step if abs(vector[i] - step) > 1e-12 else 0
            mean[i] = mean[i] if abs(mean[i]) > 1e-20 else 0
    return loss / len(batches)
