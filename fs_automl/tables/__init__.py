"""Users' tables and labels, and how they become numbers."""

from fs_automl.tables.encoder import TableEncoder
from fs_automl.tables.labels import as_labels
from fs_automl.tables.preparation import Prepared, prepare
from fs_automl.tables.table import Table, as_frame, as_table

__all__ = ["Prepared", "Table", "TableEncoder", "as_frame", "as_labels", "as_table", "prepare"]
