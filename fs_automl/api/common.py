"""What the top-level functions share."""

import sys
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from fs_automl.tables import Prepared

BY_COLUMN = ("keep", "feature_groups", "costs")
"""The options that `prepare` rewrites, since leaving columns out shifts their positions."""
_MOST_NAMES = 10


def check_names(**names: Any) -> None:
    """Refuse before the work a name that MLflow would refuse after it."""
    for option, name in names.items():
        if name is not None and not (isinstance(name, str) and name.strip() and len(name) <= 250):
            raise ValueError(f"{option} must be a name of 1 to 250 characters, not {name!r}.")


def notes_on(data: Prepared) -> list[str]:
    """Sentences that name what `prepare` left out."""
    notes = [f"Left out {data.n_unlabelled:,} row(s) with no label."] if data.n_unlabelled else []
    names_of = defaultdict(list)
    for name, reason in data.left_out.items():
        names_of[reason].append(repr(name))
    for reason, names in names_of.items():
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        notes.append(f"Left out {', '.join(names[:_MOST_NAMES])}{more}: {reason}.")
    return notes


def without_autologging() -> AbstractContextManager[None]:
    """Autologging, if the user has turned it on, would make a run of each of the thousands of fits."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()
