"""The roles that options play beyond their own use. An option that is not listed here has none."""

from enum import Flag, auto


class Role(Flag):
    PER_ROW = auto()
    """It has a value for each row, or names the column that does."""
    NAMES_COLUMNS = auto()
    """It refers to columns, by name or by position in the user's table."""
    TUNABLE = auto()
    """A study can tune it, beside the parameters of the algorithm and of the model."""
    MODEL = auto()
    """It is a parameter of a model family, which says whether a study can tune it."""
    PROTECTION = auto()
    """It guards a search against overfitting. None leaves it to the algorithm."""
    EXECUTION = auto()
    """It says where the work is done or kept, and has no effect on the result."""
    MAY_CHANGE = auto()
    """A stored study can resume with another value of it."""
    STOPS_EARLY = auto()
    """It can end a search before its budget, which would make a comparison unequal."""
    PER_RUN = auto()
    """A comparison sets it for each run."""
    PER_COMPETITOR = auto()
    """It may differ between the competitors of a comparison. The rest are shared, to be fair."""


_ROLES = {
    "groups": Role.PER_ROW | Role.NAMES_COLUMNS,
    "sample_weight": Role.PER_ROW | Role.NAMES_COLUMNS,
    "order_by": Role.PER_ROW | Role.NAMES_COLUMNS,
    "drop": Role.NAMES_COLUMNS,
    "keep": Role.NAMES_COLUMNS,
    "feature_groups": Role.NAMES_COLUMNS,
    "costs": Role.NAMES_COLUMNS,
    "algo": Role.PER_RUN,
    "algo_params": Role.PER_RUN,
    "random_state": Role.PER_RUN,
    "estimator": Role.PER_COMPETITOR,
    "estimator_params": Role.PER_COMPETITOR,
    "n_neighbors": Role.MODEL | Role.PER_COMPETITOR,
    "weights": Role.MODEL | Role.PER_COMPETITOR,
    "alpha": Role.TUNABLE,
    "population": Role.TUNABLE,
    "guide": Role.TUNABLE | Role.PROTECTION | Role.PER_COMPETITOR,
    "consensus": Role.TUNABLE | Role.PROTECTION | Role.PER_COMPETITOR,
    "n_trials": Role.MAY_CHANGE,
    "time_limit": Role.MAY_CHANGE | Role.STOPS_EARLY,
    "patience": Role.STOPS_EARLY,
    "callbacks": Role.MAY_CHANGE | Role.STOPS_EARLY,
    "n_jobs": Role.EXECUTION | Role.PER_RUN,
    "storage": Role.EXECUTION,
    "study_name": Role.EXECUTION,
    "scheduler": Role.EXECUTION,
}


def options_with(role: Role) -> tuple[str, ...]:
    """The options that have any of the given roles."""
    return tuple(name for name, roles in _ROLES.items() if roles & role)
