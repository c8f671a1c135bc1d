"""Download and prepare the papers' data sets."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd
import pooch

from fs_automl.checks import check_choice
from fs_automl.comparison.papers.catalogue import PAPERS, paper_name
from fs_automl.comparison.papers.datasets import DATASETS, check_dataset

GITHUB = "https://raw.githubusercontent.com"


def cache_folder() -> Path:
    """The folder in the user's cache where the data sets are kept by default."""
    return pooch.os_cache("fs-automl") / "datasets"


def fetch_datasets(
    paper: str | None = None,
    folder: str | PathLike[str] | None = None,
    *,
    datasets: str | Sequence[str] | None = None,
    mirror: str = GITHUB,
) -> Path:
    """Download the papers' data sets, prepare them as CSV files, and check each one.

    A set that the folder already has is checked, but neither downloaded nor overwritten. One that fails does
    not stop the others, and the error at the end names each.

    Parameters
    ----------
    paper : {"hs-ssa", "abba", "lrgoa", "iwccsca", "izoa"}, default=None
        Fetch only this paper's sets.
    folder : str or path-like, default=None
        Where to keep them. By default, in the user's cache, where `reproduce` finds them.
    datasets : str or list of str, default=None
        Fetch only these sets.
    mirror : str, default="https://raw.githubusercontent.com"
        A server that has each file at `OWNER/REPOSITORY/COMMIT/PATH`.

    Returns
    -------
    folder : Path
        It holds `sonar.csv` and so on, each with its label in the last column.
    """
    known = tuple(DATASETS) if paper is None else PAPERS[paper_name(paper)].experiments["rivals"].datasets
    names = [name.lower() for name in ([datasets] if isinstance(datasets, str) else datasets or known)]
    for name in names:
        check_choice("A data set", name, known)
    path = cache_folder() if folder is None else Path(folder).expanduser()
    path.mkdir(parents=True, exist_ok=True)
    failures = []
    for name in names:
        try:
            notes = _fetch(name, path / f"{name}.csv", mirror)
        except (OSError, ValueError) as error:
            failures.append(f"{name}: {error}")
            continue
        for note in notes:
            warnings.warn(f"{name}: {note}", stacklevel=2)
    if failures:
        shown = " ".join(failures[:3])
        rest = ", ".join(failure.partition(":")[0] for failure in failures[3:])
        raise OSError(
            f"{len(failures)} of {len(names)} data sets are not ready in {path}. {shown}"
            + (f" Also failed: {rest}." if rest else "")
        )
    return path


def _fetch(name: str, file: Path, mirror: str) -> list[str]:
    """Bring one set into its file, and return the check's notes."""
    if file.exists():
        table = pd.read_csv(file)
        try:
            return check_dataset(name, table.iloc[:, :-1], table.iloc[:, -1])
        except ValueError as error:
            raise ValueError(f"{file.name} is there already, but {error}") from error
    source = DATASETS[name].source
    url = f"{mirror.rstrip('/')}/{source.address}"
    download_name = name + Path(source.path).suffix
    # What is checked is the prepared table, so no hash of the file is given.
    registry = pooch.Pooch(file.parent / "downloads", "", {download_name: None}, {download_name: url})
    downloaded = Path(registry.fetch(download_name))
    try:
        X, y = source.prepare(downloaded)
        notes = check_dataset(name, X, y)
    except Exception as error:  # Each reader has its own errors for a file that is something else.
        raise ValueError(f"{url} is not the expected file: {error}") from error
    finally:
        downloaded.unlink()
    partial = downloaded.with_suffix(".partial")
    X.join(y).to_csv(partial, index=False)
    partial.replace(file)
    return notes
