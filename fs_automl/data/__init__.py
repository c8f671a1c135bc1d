"""Users' tables, labels and splits, as one `Dataset`."""
