"""What the top-level functions share."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

BY_COLUMN = ("keep", "feature_groups", "costs")
"""The options that `prepare` rewrites, since leaving columns out shifts their positions."""


def check_names(**names: Any) -> None:
    """Refuse before the work a name that MLflow would refuse after it."""
    for option, name in names.items():
        if name is not None and not (isinstance(name, str) and name.strip() and len(name) <= 250):
            raise ValueError(f"{option} must be a name of 1 to 250 characters, not {name!r}.")


def without_autologging() -> AbstractContextManager[None]:
    """Autologging, if the user has turned it on, would make a run of each of the thousands of fits."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()
