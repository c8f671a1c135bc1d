import numpy as np
import pandas as pd
import pytest

from fs_automl.data.columns import Columns

DAY = pd.Timestamp("2024-01-31")


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ([1, 2, 3, 4], 3, [2]),
        ([1, 2, 3, 4], np.array([4, 1]), [3, 0]),
        ([1, 2, 3, 4], ["3"], [2]),
        ([2023, 2024], [2024, 0], [1, 0]),
        (["a", "b", "c"], (2, "a"), [2, 0]),
        (["a", "b", "c"], [True, False, True], [0, 2]),
        ([("a", "min"), ("a", "max")], ("a", "max"), [1]),
        ([("a", "min"), ("a", "max")], [("a", "max"), 0], [1, 0]),
        (["a", 0.5, DAY], DAY, [2]),
        (["a", 0.5, DAY], 0.5, [1]),
    ],
)
def test_a_label_means_that_label_and_other_integers_are_positions(labels, given, expected):
    assert Columns(labels).positions("keep", given) == expected


def test_positions_are_refused_where_they_could_be_taken_for_labels():
    with pytest.raises(ValueError, match=r"drop names 0.*an integer is a label"):
        Columns([1, 2, 3]).positions("drop", [0, 1])


def test_groups_and_costs_go_by_label():
    columns = Columns([3, 1, ("a", "b")])
    assert columns.groups([[3, ("a", "b")], [1]]) == [[0, 2], [1]]
    assert columns.costs({3: 5, ("a", "b"): 2}).tolist() == [5, 1, 2]
