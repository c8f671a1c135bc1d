"""Data sets that go by a name."""

import pandas as pd
from sklearn import datasets

from fs_automl.data.files.matrices import matrix_frame
from fs_automl.data.files.source import Source

BUNDLED = {
    "breast_cancer": datasets.load_breast_cancer,
    "diabetes": datasets.load_diabetes,
    "digits": datasets.load_digits,
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
}


def read_bundled(name: str) -> Source:
    """Read one of the tables that come with scikit-learn."""
    return Source(BUNDLED[name](as_frame=True).frame, "target")


def read_openml(data_id: int) -> Source:
    """Fetch a table from OpenML, or from scikit-learn's cache of it."""
    fetched = datasets.fetch_openml(data_id=data_id, as_frame="auto")
    labels = fetched.target_names
    frame = fetched.frame
    if frame is None:
        frame = matrix_frame(fetched.data, fetched.feature_names)
        if labels:
            frame = frame.join(pd.DataFrame(fetched.target, columns=labels))
    return Source(frame, labels[0] if len(labels) == 1 else None)
