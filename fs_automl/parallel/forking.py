"""Whether workers may be forks of this process, which spares each of them seconds of imports.

A fork has none of its parent's threads, and would hang on a lock that one of them held or on a pool of them.
"""

import sys
import threading
from collections.abc import Collection

from tqdm import TMonitor

_SAFE_TO_FORK = {"fs_automl", "numpy", "pandas", "pyarrow", "scipy", "sklearn", *sys.stdlib_module_names}
"""These never wait for another thread. Every task limits BLAS and OpenMP to one, and pyarrow holds text."""
_PATCHERS = ("mlflow.sklearn", "sklearnex")
"""These modules patch scikit-learn, so that a task may run their code without naming them."""


def may_fork(packages: Collection[str]) -> bool:
    """`packages` are those whose code the tasks can run. A user's own might use anything, such as a GPU."""
    # tqdm's thread does no harm, because no task takes its lock. Unlike `threading`, `sys._current_frames`
    # also sees threads that were started without that module.
    monitors = {thread.ident for thread in threading.enumerate() if isinstance(thread, TMonitor)}
    alone = sys._current_frames().keys() - monitors == {threading.get_ident()}
    patched = any(name in sys.modules for name in _PATCHERS)
    return sys.platform == "linux" and alone and not patched and _SAFE_TO_FORK.issuperset(packages)
