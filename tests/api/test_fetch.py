"""The data command, against a local server of generated files in the layouts of the real ones."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.io import savemat

from fs_automl import reproduce
from fs_automl.api.fetch import fetch_datasets
from fs_automl.cli import main
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.datasets import DATASETS
from tests.comparison.papers.stand_ins import stand_in

pytestmark = pytest.mark.filterwarnings("ignore:.*differ from the copy behind our figures")


class Mirror:
    """Serves a folder on this machine, and remembers what was asked for."""

    def __init__(self, folder):
        self.folder = folder
        self.requests = requests = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                requests.append(self.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def file(self, name):
        path = self.folder / DATASETS[name].source.address
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def put(self, name, *columns, **options):
        pd.concat(columns, axis=1).to_csv(self.file(name), header=False, index=False, na_rep="?", **options)

    def put_arff(self, name, *columns):
        table = pd.concat(columns, axis=1)
        kinds = [
            "real" if column.dtype.kind in "if" else f"{{{','.join(column.dropna().unique())}}}"
            for _, column in table.items()
        ]
        attributes = "".join(f"@attribute a{number} {kind}\n" for number, kind in enumerate(kinds))
        rows = table.to_csv(header=False, index=False, na_rep="?")
        self.file(name).write_text(f"% A comment\n@relation r\n{attributes}@data\n{rows}")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    mirror = Mirror(tmp_path / "server")
    threading.Thread(target=mirror.server.serve_forever, args=[0.01]).start()
    yield mirror
    mirror.server.shutdown()
    mirror.server.server_close()


@pytest.fixture
def fetched(mirror, tmp_path):
    def fetch(name):
        folder = fetch_datasets(folder=tmp_path / "data", datasets=name, mirror=mirror.url)
        return pd.read_csv(folder / f"{name}.csv")

    return fetch


def assert_same(table, X, y):
    np.testing.assert_array_equal(table, np.column_stack([X, y]))


def test_votes_are_coded_no_unknown_yes(mirror, fetched):
    X, y = stand_in("vote")
    X %= 3
    mirror.put_arff("vote", X.map({0: "n", 2: "y"}.get), y.map({1: "democrat", 2: "republican"}))
    assert_same(fetched("vote"), X, y)


def test_the_wrong_label_of_australian_is_corrected(mirror, fetched):
    X, y = stand_in("australian")
    y = (y - 1).sort_values(ascending=False, ignore_index=True)
    mirror.put("australian", X, y.mask(y.index == 19, 0), sep=" ")
    assert_same(fetched("australian"), X, y)


def test_identifiers_and_incomplete_rows_are_dropped(mirror, fetched):
    X, y = stand_in("breastcancer")
    table = pd.concat([X.join(y), X.join(y).head(16).assign(x5=np.nan)], ignore_index=True)
    mirror.put("breastcancer", table.reset_index())
    assert_same(fetched("breastcancer"), X, y)


def test_a_label_is_moved_last_and_a_gap_gets_the_lower_median(mirror, fetched):
    X, y = stand_in("lung")
    X["x0"] = [np.nan, np.nan] + [1] * 15 + [2] * 15
    mirror.put("lung", y, X)
    assert_same(fetched("lung"), X.fillna(1), y)


def test_letters_are_coded_in_alphabetical_order(mirror, fetched):
    X, y = stand_in("flare")
    X["x0"] %= 4
    written = X.assign(x0=X["x0"].map(dict(enumerate("CIOX"))))
    written.insert(8, "constant", "1")
    mirror.put_arff("flare", y.map(dict(enumerate("BCDEFH", 1))), written)
    assert_same(fetched("flare"), X, y)


def test_a_word_among_numbers_is_a_gap(mirror, fetched):
    X, y = stand_in("bands")
    X["x2"] = 0.2
    job = pd.DataFrame("text", X.index, range(20))
    mirror.put_arff(
        "bands", job, X.assign(x2=["band", ".200"] + ["0.2"] * 538), y.map({1: "band", 2: "noband"})
    )
    assert_same(fetched("bands"), X, y)


def test_matlab_and_r_files(mirror, fetched):
    X, y = stand_in("colon")
    savemat(mirror.file("colon"), {"X": X.to_numpy(), "Y": y.to_numpy()[:, None]})
    assert_same(fetched("colon"), X, y)
    X, y = stand_in("dnatest")
    X %= 2
    test_part = X.astype(str).join(y.map({1: "ei", 2: "ie", 3: "n"}))
    whole = pd.concat([test_part.iloc[[0] * 2000], test_part], ignore_index=True)
    whole = pd.DataFrame({name: pd.Categorical(column.astype(object)) for name, column in whole.items()})
    rdata.write_rda(mirror.file("dnatest"), {"DNA": whole})
    assert_same(fetched("dnatest"), X, y)


def test_the_command_fills_the_cache_once_and_reproduce_finds_it(mirror, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    mirror.put("zoo", *stand_in("zoo"))
    for _ in range(2):
        with pytest.raises(SystemExit, match="0"):
            main(["fetch", "lrgoa", "--datasets", "zoo", "--mirror", mirror.url])
    assert mirror.requests == [f"/{DATASETS['zoo'].source.address}"]
    assert str(tmp_path / "fs-automl") in capsys.readouterr().out
    quick = {"runs": 1, "iterations": 1, "n_jobs": 1, "track": False, "progress": False}
    result = reproduce("lrgoa", experiments="rivals", view="published", **quick)
    assert result.accuracies["data set"].tolist() == ["zoo"]


def test_a_missing_or_wrong_file_is_named_and_stops_no_other(mirror, tmp_path):
    mirror.put("zoo", *stand_in("sonar"))
    mirror.file("vote").write_text("<html>Moved</html>")
    mirror.put("sonar", *stand_in("sonar"))
    folder = tmp_path / "data"
    message = r"3 of 4 .* zoo: .*208 rows and 60 features.* vote: .*not the expected file.* wine: 404"
    with pytest.raises(OSError, match=message):
        fetch_datasets(folder=folder, datasets=["zoo", "vote", "wine", "sonar"], mirror=mirror.url)
    assert [file.name for file in folder.rglob("*.*")] == ["sonar.csv"]


def test_a_users_file_is_never_overwritten(mirror, tmp_path):
    (tmp_path / "zoo.csv").write_text("a,b\n1,2\n")
    with pytest.raises(OSError, match=r"zoo\.csv is there already"):
        fetch_datasets(folder=tmp_path, datasets="zoo", mirror=mirror.url)
    assert (tmp_path / "zoo.csv").read_text() == "a,b\n1,2\n"
    assert not mirror.requests


def test_every_set_of_every_paper_has_a_source():
    assert {name for paper in PAPERS.values() for name in paper.experiments["rivals"].datasets} <= set(
        DATASETS
    )
