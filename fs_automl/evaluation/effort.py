"""How many subsets a fold can score for the size curve and the explanation."""

from dataclasses import dataclass

import numpy as np

from fs_automl.models.family import Family

_SECONDS = 0.03
_FITS = 30
"""A fold may spend so many seconds by its family's estimate, or so many usual fits if that is more."""
_USUAL_ROWS = 5_000
_USUAL_COLUMNS = 15
"""A search samples a large table, so the allowance stops growing at this shape."""
_CURVE_SHARE = 0.6
_FEW_COLUMNS = 12
_WITH_SMOOTH_LOSS = 1.3
"""A column needs a fit for its score, and a cheaper one for its smooth loss."""
_SPLITS_IN_A_COST = 5
_SECONDS_FOR_A_CELL = 1e-9
_MOST_COLUMNS = 300


@dataclass(frozen=True)
class Effort:
    """The folds' families, and the shape of their work. It reads no clock, so a seed fixes the result.

    Attributes
    ----------
    families : list of Family
        The slowest decides, since every fold must score the same things.
    n_rows : int
        The number of a fold's training rows.
    n_selected : int
        The size of a fold's selection.
    """

    families: list[Family]
    n_rows: int
    n_selected: int

    def share(self, sizes: np.ndarray, own_size: int, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Divide the allowance between the curve and the gains.

        Parameters
        ----------
        sizes : ndarray of int
            Those of the curve's rows.
        own_size : int
            The size of the delivered selection, whose row is always scored.
        columns : ndarray of int
            The columns whose gains are wanted, the most wanted first.

        Returns
        -------
        rows, columns : ndarray of int
            The positions in `sizes`, and the columns, that can be afforded.
        """
        allowance = max(_SECONDS, _FITS * self._seconds(min(self.n_rows, _USUAL_ROWS), _USUAL_COLUMNS))
        for_a_gain = _WITH_SMOOTH_LOSS * self._seconds(self.n_rows, self.n_selected + 1)
        columns = columns[:_MOST_COLUMNS]
        for_curve = max(_CURVE_SHARE * allowance, allowance - len(columns) * for_a_gain)
        rows: list[int] = []
        spent = 0.0
        for row in _coarse_to_fine(sizes, own_size):
            seconds = self._seconds(self.n_rows, sizes[row])
            if not rows or spent + seconds <= for_curve:
                rows.append(row)
                spent += seconds
        return np.array(rows, np.intp), columns[: max(0, int((allowance - spent) / for_a_gain))]

    def _seconds(self, n_rows: int, size: int) -> float:
        """To score one subset on one split. A family's cost is for a mask with half of a table's columns."""
        fit = max(family.cost(n_rows, 2 * size) for family in self.families) / _SPLITS_IN_A_COST
        return fit + _SECONDS_FOR_A_CELL * n_rows * size


def _coarse_to_fine(sizes: np.ndarray, own_size: int) -> list[int]:
    """The rows in an order in which each fills the widest gap so far. Large subsets matter least."""
    places = np.log1p(sizes)
    weights = np.where(sizes > max(own_size, _FEW_COLUMNS), 1e-3, 1)
    order = [int(np.abs(sizes - own_size).argmin())]
    while len(order) < len(sizes):
        gaps = np.abs(places[:, None] - places[order]).min(axis=1)
        order.append(int((weights * gaps).argmax()))
    return order
