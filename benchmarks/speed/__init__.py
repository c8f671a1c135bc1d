"""Our speed as ratios to the peers', measured side by side in one run on one thread."""

FIGURES = {
    "scorer": ("scorer", "beside_peers"),
    "cliffs": ("scorer", "cliffs"),
    "fit": ("fit", "beside_libraries"),
    "estimators": ("selector", "other_estimators"),
    "auto": ("selector", "auto"),
    "growth": ("selector", "growth"),
    "compiling": ("selector", "compiling"),
}
"""The module and the function of each. They load only once the threads are limited."""
