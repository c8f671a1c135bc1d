"""How many subsets a fold can score for the size curve and the explanation."""

from dataclasses import dataclass

import numpy as np

from fs_automl.models.family import Family

_SECONDS = 0.03
"""What a fold may always spend, by its family's estimate."""
_OWN_FITS = 12
_STEERING_FITS = 70
"""A run fits the user's model seldom and the steering one often, so the allowance has a part for each."""
_SMOOTH_FITS = 60
_USUAL_ROWS = 5_000
_USUAL_COLUMNS = 15
"""A search samples a large table, so the allowance is in fits of no more than this shape."""
_FEW_COLUMNS = 12
_SHARE_OF_LARGE_SIZES = 0.5
_MOST_COLUMNS = 300
_SPLITS_IN_A_COST = 5
_SECONDS_FOR_A_CELL = 1e-9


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

    def for_scores(self, sizes: np.ndarray, own_size: int) -> tuple[np.ndarray, int]:
        """Divide the fits of the user's model between the curve and the columns' gains.

        Parameters
        ----------
        sizes : ndarray of int
            Those of the curve's rows.
        own_size : int
            The size of the delivered selection, whose row is always scored.

        Returns
        -------
        rows : ndarray of int
            The positions in `sizes` that can be afforded, the most wanted first.
        n_columns : int
            How many gains can be afforded with the rest.
        """
        own = _OWN_FITS * self._usual_seconds(self.families)
        allowance = max(_SECONDS, own + _STEERING_FITS * self._usual_seconds(self._steering))
        is_large = sizes > max(own_size, _FEW_COLUMNS)
        rows: list[int] = []
        spent = 0.0
        for row in _coarse_to_fine(sizes, own_size, is_large):
            seconds = _seconds(self.families, self.n_rows, sizes[row])
            if not rows or spent + seconds <= allowance * (_SHARE_OF_LARGE_SIZES if is_large[row] else 1):
                rows.append(row)
                spent += seconds
        return np.array(rows, np.intp), self._columns_within(allowance - spent, self.families)

    def for_losses(self) -> int:
        """For how many columns the steering model can measure the smooth loss."""
        allowance = max(_SECONDS, _SMOOTH_FITS * self._usual_seconds(self._steering))
        return self._columns_within(allowance, self._steering)

    @property
    def _steering(self) -> list[Family]:
        return [family.steering for family in self.families]

    def _usual_seconds(self, families: list[Family]) -> float:
        return _seconds(families, min(self.n_rows, _USUAL_ROWS), _USUAL_COLUMNS)

    def _columns_within(self, seconds: float, families: list[Family]) -> int:
        return int(np.clip(seconds / _seconds(families, self.n_rows, self.n_selected + 1), 0, _MOST_COLUMNS))


def _seconds(families: list[Family], n_rows: int, size: int) -> float:
    """To score one subset on one split. A family's cost is for a mask with half of a table's columns."""
    fit = max(family.cost(n_rows, 2 * size) for family in families) / _SPLITS_IN_A_COST
    return fit + _SECONDS_FOR_A_CELL * n_rows * size


def _coarse_to_fine(sizes: np.ndarray, own_size: int, is_large: np.ndarray) -> list[int]:
    """The rows in an order in which each fills the widest gap so far. Large subsets come last."""
    places = np.log1p(sizes)
    weights = np.where(is_large, 1e-3, 1)
    order = [int(np.abs(sizes - own_size).argmin())]
    while len(order) < len(sizes):
        gaps = np.abs(places[:, None] - places[order]).min(axis=1)
        order.append(int((weights * gaps).argmax()))
    return order
