"""Cross-validated ridge regression from each split's Gram matrices, at a cost that ignores the rows."""

import numpy as np

from fs_automl.compiling import compiled_with
from fs_automl.data.splits import Indices, Pairs
from fs_automl.models.linear.lanes import FOLDS, inverse_pivot, load, minus_product, store, times

_ROWS_AT_ONCE = 8192
_CACHE_LINE = 64


class Grams:
    """The weighted products of the columns and the target, about the training rows' means, for each split."""

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, pairs: Pairs, alpha: float) -> None:
        width = X.shape[1]
        self._n_splits = len(pairs)
        shape = (-(-len(pairs) // FOLDS), width + 1, width + 1, FOLDS)
        self._train = _aligned_zeros(shape)
        self._test = _aligned_zeros(shape)
        self.means = np.empty((len(pairs), width + 1))
        """Of each split's training rows, with the target last."""
        penalty = np.diag(np.append(np.full(width, alpha), 0))
        for split, (train, test) in enumerate(pairs):
            shares = np.bincount(train, weights[train], len(y)) / (weights[train].sum() or 1)
            self.means[split] = np.append(shares @ X, shares @ y)
            batch, lane = divmod(split, FOLDS)
            self._train[batch, :, :, lane] = _products(X, y, weights, train, self.means[split]) + penalty
            products = _products(X, y, weights, test, self.means[split])
            self._test[batch, :, :, lane] = 2 * products - np.diag(products.diagonal())

    def squared_errors(self, masks: np.ndarray) -> np.ndarray:
        """The weighted sum over each split's test rows: (masks, splits)."""
        return self._solve(masks, 0)[0].clip(0)

    def coefficients(self, masks: np.ndarray) -> np.ndarray:
        """Of shape (splits, masks, columns), and zero outside each mask."""
        return self._solve(masks, masks.shape[1])[1]

    def _solve(self, masks: np.ndarray, kept_width: int) -> tuple[np.ndarray, np.ndarray]:
        lanes = len(self._train) * FOLDS
        errors = np.empty((len(masks), len(self._train), FOLDS))
        coef = np.zeros((lanes, len(masks), kept_width))
        widest = masks.sum(axis=1).max() + 1
        work = _aligned_zeros((widest + 3, widest | 1, FOLDS))  # An odd stride spreads over the cache.
        _solve(
            self._train, self._test, np.ascontiguousarray(masks), work, np.empty(widest, int), errors, coef
        )
        return errors.reshape(len(masks), lanes)[:, : self._n_splits], coef[: self._n_splits]


def _products(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, rows: Indices, means: np.ndarray
) -> np.ndarray:
    total = np.zeros((len(means), len(means)))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        values = np.column_stack([X[part], y[part]])
        values -= means
        values *= np.sqrt(weights[part, None])
        total += values.T @ values
    return total


def _aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + FOLDS)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


@compiled_with("fs_automl.models", "simd.py", "linear/lanes.py")
def _solve(
    train: np.ndarray,
    test: np.ndarray,
    masks: np.ndarray,
    work: np.ndarray,
    chosen: np.ndarray,
    errors: np.ndarray,
    coef: np.ndarray,
) -> None:
    """Factor each mask's training matrix as L D L', and apply the solution to its test matrix.

    The target is factored as one more row, so that row of L solves the first triangular system. With
    v = (coefficients, -1), the squared error is v' T v. `test` holds T with twice its cross products, so that
    the lower triangle is enough. `work` holds L, and then three more rows.
    """
    inverses = len(work) - 3  # Of D.
    solution = inverses + 1
    constants = inverses + 2
    for lane in range(FOLDS):
        work[constants, 1, lane] = -1.0
    zero = load(work, constants, 0)
    minus_one = load(work, constants, 1)
    for mask in range(len(masks)):
        size = 0
        for column in range(masks.shape[1]):
            chosen[size] = column
            size += masks[mask, column]
        chosen[size] = masks.shape[1]
        for batch in range(len(train)):
            for j in range(size):
                diagonal = load(train, batch, chosen[j], chosen[j])
                pivot = diagonal
                for c in range(j):
                    # Below the diagonal, `work` holds L D until its row's turn comes.
                    product = load(work, j, c)
                    factor = times(product, load(work, inverses, c))
                    store(factor, work, j, c)
                    pivot = minus_product(pivot, factor, product)
                store(inverse_pivot(pivot, diagonal), work, inverses, j)
                for i in range(j + 1, size + 1, 2):
                    # Two rows at a time share the loads of row j. The last row may be done twice.
                    next_i = min(i + 1, size)
                    first = load(train, batch, chosen[j], chosen[i])
                    second = load(train, batch, chosen[j], chosen[next_i])
                    for c in range(j):
                        factor = load(work, j, c)
                        first = minus_product(first, factor, load(work, i, c))
                        second = minus_product(second, factor, load(work, next_i, c))
                    store(first, work, i, j)
                    store(second, work, next_i, j)

            for j in range(size):
                store(times(load(work, size, j), load(work, inverses, j)), work, solution, j)
            for j in range(size - 1, 0, -1):
                known = load(work, solution, j)
                for c in range(j):
                    store(minus_product(load(work, solution, c), known, load(work, j, c)), work, solution, c)
            store(minus_one, work, solution, size)

            error = zero
            for i in range(size + 1):
                row = zero
                for j in range(i + 1):
                    row = minus_product(row, load(test, batch, chosen[i], chosen[j]), load(work, solution, j))
                error = minus_product(error, row, load(work, solution, i))
            store(error, errors, mask, batch)
            for j in range(size if coef.shape[2] else 0):
                for lane in range(FOLDS):
                    coef[batch * FOLDS + lane, mask, chosen[j]] = work[solution, j, lane]
