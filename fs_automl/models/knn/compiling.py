"""How the KNN's kernels are compiled."""

from fs_automl.compiling import compiled_with

kernel = compiled_with(
    "fs_automl.models", "simd.py", "knn/tiles.py", "knn/lists.py", "knn/panels.py", "knn/near_ties.py"
)
