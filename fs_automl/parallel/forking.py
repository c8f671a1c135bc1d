"""Whether workers may be forks of this process, which spares each of them seconds of imports.

A fork has none of its parent's threads, and would hang on a lock that one of them held or on a pool of them.
"""

import sys
import threading
from collections.abc import Collection

from tqdm import TMonitor

_KNOWN = {"fs_automl", "numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}
"""With BLAS and OpenMP held to one thread, as they are in every task, these wait for no other thread."""
_PATCHERS = ("mlflow.sklearn", "sklearnex")
"""These can put code of their own into scikit-learn."""


def may_fork(packages: Collection[str]) -> bool:
    """`packages` are those whose code the tasks can run. A user's own might use anything, such as a GPU."""
    monitors = {thread.ident for thread in threading.enumerate() if isinstance(thread, TMonitor)}
    alone = sys._current_frames().keys() - monitors == {threading.get_ident()}  # no task uses tqdm's lock
    patched = any(name in sys.modules for name in _PATCHERS)
    return sys.platform == "linux" and alone and not patched and _KNOWN.issuperset(packages)
