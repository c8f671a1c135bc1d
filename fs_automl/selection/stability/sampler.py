"""A walk among subsets of columns, which stays in each for as long as the data makes it probable.

The model is linear, with Johnson and Rossell's moment prior on the coefficients of the subset: a Gaussian
times the coefficient's square, so that a member cannot have next to no effect. That factor is applied to the
column that moves alone, which is an approximation. Each size is a priori a little less likely than the one
below, and all subsets of a size are alike, which charges for the number of columns tried.
"""

import numpy as np

from fs_automl.compiling import compiled
from fs_automl.selection.stability.responses import Response

SIZE_ODDS = 0.9
"""The prior odds of one more column."""
_MOST_COLUMNS = 300
_FEWEST_MOVES = 8
_SETTLING = 10
_EFFECT_SHAPE = 2.0
_EFFECT_SCALE = 0.15
"""The inverse gamma prior of the coefficients' variance, in units of the noise's."""
_RIDGES = (1e-6, 12.0)
"""The limits of the coefficients' precision. Above them, many tiny effects would blur the few real ones."""
_LEAST_NEW = 0.02
_NEGLIGIBLE = 60.0

Array = np.ndarray


class SubsetSampler:
    """`X` is orthogonal to `covariates`, which are orthonormal and in every model.

    `priors` lowers the odds of single columns. `n_tried` also counts those that screening left out.
    """

    def __init__(
        self,
        X: np.ndarray,
        covariates: np.ndarray,
        response: Response,
        priors: np.ndarray,
        n_tried: int,
        rng: np.random.Generator,
    ) -> None:
        self._columns = np.ascontiguousarray(X.T)
        self._covariates = covariates
        self._response = response
        self._priors = priors
        self._n_tried = n_tried
        self._rng = rng
        self._squares = np.einsum("ij,ij->j", X, X)
        self._most = min(X.shape[1], _MOST_COLUMNS, max(len(X) // 3, 1))
        self._ridge = _EFFECT_SHAPE / _EFFECT_SCALE
        self._additions: tuple[np.ndarray, float] | None = None
        self._shrinkage = 1 - 1 / (4 * len(X))
        """What a wide prior leaves of a covariate's effect."""

    def walk(self, start: np.ndarray, n_sweeps: int, n_warm_up: int) -> list[np.ndarray]:
        """The subset after each sweep past the warm-up."""
        self._members = start[: self._most].astype(np.intp)
        self._gram = np.empty((self._most, len(self._columns)))
        self._gram[: len(self._members)] = self._columns[self._members] @ self._columns.T
        for _ in range(
            _SETTLING
        ):  # The response finds its scale, or the first moves would drop good columns.
            self._products = self._response.values.T @ self._columns.T
            self._refresh()
            self._redraw_response()
        visited = []
        for sweep in range(n_sweeps):
            self._products = self._response.values.T @ self._columns.T
            self._refresh()
            if sweep <= n_warm_up:
                n_moves = _FEWEST_MOVES + 2 * len(self._members)
            for kind, place, draw, threshold in self._rng.random((n_moves, 4)).tolist():
                self._move(int(3 * kind), int(place * len(self._members)), draw, threshold)
            self._redraw_response()
            if sweep >= n_warm_up:
                visited.append(self._members)
        return visited

    def _move(self, kind: int, place: int, draw: float, threshold: float) -> None:
        """Adding and dropping are each other's Metropolis-Hastings reverse, and swapping is a Gibbs step."""
        size = len(self._members)
        if kind == 0 and size < self._most:
            self._additions = self._additions or self._candidates(-1)
            cumulative, log_total = self._additions
            if np.log1p(-threshold) < log_total + np.log(SIZE_ODDS / (self._n_tried - size)):
                self._replace(None, _drawn(cumulative, draw))
        elif kind == 1 and size:
            if (
                np.log1p(-threshold)
                < np.log((self._n_tried - size + 1) / SIZE_ODDS) - self._candidates(place)[1]
            ):
                self._replace(place, None)
        elif kind == 2 and size:
            cumulative, _ = self._candidates(place)
            if cumulative[-1] and (column := _drawn(cumulative, draw)) != self._members[place]:
                self._replace(place, column)

    def _candidates(self, without: int) -> tuple[np.ndarray, float]:
        """The Bayes factors of adding each column, as a running sum, and the log of their true total."""
        return _bayes_factors(*self._fit, self._members, without, self._ridge, self._priors, self._squares)

    def _replace(self, place: int | None, column: int | None) -> None:
        members = self._members.tolist()
        if place is not None:  # The last member takes the free place.
            members[place] = members[-1]
            members.pop()
            self._gram[place] = self._gram[len(members)]
        if column is not None:
            np.dot(self._columns, self._columns[column], out=self._gram[len(members)])
            members.append(column)
        self._members = np.array(members, np.intp)
        self._refresh()

    def _refresh(self) -> None:
        gram = self._gram[: len(self._members)]
        self._fit = _regressions(gram, self._members, self._products, self._squares, self._ridge)
        self._additions = None

    def _redraw_response(self) -> None:
        """Draw in turn the noise's scale, the coefficients, their variance, and the response."""
        rng = self._rng
        values = self._response.values
        inverse, _, coefficients, _, _ = self._fit
        effects = self._covariates.T @ values
        total = (values**2).sum()
        explained = (coefficients * self._products[:, self._members].T).sum() + self._shrinkage * (
            effects**2
        ).sum()
        factor = self._response.rescale(max(total - explained, 1e-9 * total), rng)
        spread = np.linalg.cholesky((inverse + inverse.T) / 2)
        coefficients = factor * coefficients + spread @ rng.standard_normal(coefficients.shape)
        effects = factor * self._shrinkage * effects + np.sqrt(self._shrinkage) * rng.standard_normal(
            effects.shape
        )
        shape = _EFFECT_SHAPE + coefficients.size / 2 + len(coefficients)
        precision = rng.gamma(shape) / (_EFFECT_SCALE + (coefficients**2).sum() / 2)
        self._ridge = float(np.clip(precision, *_RIDGES))
        self._response.redraw(self._columns[self._members].T @ coefficients + self._covariates @ effects, rng)


def _drawn(cumulative: np.ndarray, draw: float) -> int:
    return int(cumulative.searchsorted(draw * cumulative[-1], side="right"))


@compiled
def _regressions(
    gram: Array, members: Array, products: Array, squares: Array, ridge: float
) -> tuple[Array, Array, Array, Array, Array]:
    """Regress every column and the response on the subset, whose products with all columns `gram` holds."""
    size, width = gram.shape
    own = np.empty((size, size))
    targets = np.empty((size, len(products)))
    for i in range(size):
        for j in range(size):
            own[i, j] = gram[i, members[j]] + ridge * (i == j)
        for output in range(len(products)):
            targets[i, output] = products[output, members[i]]
    inverse = np.ascontiguousarray(np.linalg.inv(own)) if size else own
    loadings = inverse @ gram
    coefficients = inverse @ targets
    variances = squares + ridge
    residuals = products.copy()
    for i in range(size):
        for j in range(width):
            variances[j] -= gram[i, j] * loadings[i, j]
        for output in range(len(products)):
            for j in range(width):
                residuals[output, j] -= gram[i, j] * coefficients[i, output]
    return inverse, loadings, coefficients, variances, residuals


@compiled
def _bayes_factors(
    inverse: Array,
    loadings: Array,
    coefficients: Array,
    variances: Array,
    residuals: Array,
    members: Array,
    without: int,
    ridge: float,
    priors: Array,
    squares: Array,
) -> tuple[Array, float]:
    """For adding each column to the subset, after the member at `without` has left it. With -1, none has."""
    n_outputs, width = residuals.shape
    precisions = np.empty(width)
    evidence = np.zeros(width)
    # A rank-one update takes the member out.
    leaving = loadings[without] if without >= 0 else np.zeros(width)
    scale = 1 / inverse[without, without] if without >= 0 else 0.0
    for j in range(width):
        variance = variances[j] + scale * leaving[j] ** 2
        # A column that the subset all but holds already could only split a member's coefficient with it.
        precisions[j] = 1 / variance if variance > 2 * ridge + _LEAST_NEW * squares[j] else 0
    for output in range(n_outputs):
        shift = scale * coefficients[without, output] if without >= 0 else 0.0
        for j in range(width):
            evidence[j] += (residuals[output, j] + shift * leaving[j]) ** 2 * precisions[j]
    for i in range(len(members)):
        if i != without:
            evidence[members[i]] = precisions[members[i]] = 0

    top = evidence.max()
    cumulative = np.empty(width)
    total = 0.0
    for j in range(width):
        if evidence[j] > top - _NEGLIGIBLE:
            narrowing = ridge * precisions[j]
            gaussian = np.exp((evidence[j] - top) / 2) * np.sqrt(narrowing) ** n_outputs
            total += priors[j] * gaussian * narrowing * (1 + evidence[j] / n_outputs)
        cumulative[j] = total
    return cumulative, top / 2 + np.log(total)
