"""Tables from and to files."""

from fs_automl.files.loading import SUFFIXES, load_dataset, read_source

__all__ = ["SUFFIXES", "load_dataset", "read_source"]
