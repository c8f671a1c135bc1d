"""Feature selection by metaheuristics, tuned by Optuna and tracked by MLflow."""

from importlib import import_module
from typing import Any

from fs_automl import moved
from fs_automl.collecting import without_garbage_collection

__version__ = "0.3.0"

# Names load on first use: MLflow imports this package for its plugin, and `--help` needs none of them.
_MODULE_OF = {
    "FeatureSelector": "selection.selector",
    "StabilitySelector": "selection.stability.selector",
    "SubsetScorer": "selection.scorer",
    "TunedFeatureSelector": "tuning.selector",
    "autolog": "tracking.plugin.autologging",
    "compare": "api.compare",
    "fetch_datasets": "api.fetch",
    "load_dataset": "data.files.loading",
    "load_result": "api.loading",
    "load_selection": "tracking.selections",
    "log_result": "tracking.tuning.record",
    "minimize": "api.minimize",
    "register": "algorithms",
    "reproduce": "api.reproduce",
    "tune": "api.tune",
}
__all__ = list(_MODULE_OF)

moved.install()


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with without_garbage_collection():
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
