"""Names, parameters, the catalogue, and algorithms from outside the package."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris

from fs_automl import FeatureSelector, register
from fs_automl.algorithms import ALGORITHMS, Algorithm, Range, algorithm_name, get_algorithm, parameter
from fs_automl.algorithms.catalogue import catalogue, describe

DOCS = Path(__file__).parents[2] / "docs" / "algorithms.md"


@dataclass(frozen=True, kw_only=True)
class FirstFew(Algorithm):
    """Proposes the first columns, once."""

    count: int = parameter(1, Range(1, 3))

    def search(self, run):
        yield (np.arange(run.dimensions) < self.count).astype(float)[None]


@pytest.fixture(autouse=True)
def _forget_registrations():
    before = dict(ALGORITHMS)
    yield
    ALGORITHMS.clear()
    ALGORITHMS.update(before)


@pytest.mark.parametrize(
    ("spelling", "name"),
    {"HS_SSA": "hs-ssa", "hsssa": "hs-ssa", "ABBA_1": "abba-1", "PSO(4-2)": "pso-4-2"}.items(),
)
def test_case_and_punctuation_do_not_matter(spelling, name):
    assert algorithm_name(spelling) == name


def test_every_name_has_its_own_algorithm():
    assert [algorithm_name(algorithm) for algorithm in ALGORITHMS.values()] == list(ALGORITHMS)


@pytest.mark.parametrize(
    ("algo", "params", "message"),
    [
        ("igoa", None, "Unknown algorithm 'igoa'. Choose from: .*lrgoa"),
        (FirstFew, None, r"write FirstFew\(\)"),
        ("lrgoa", {"mu": 0.5}, "Unknown parameter 'mu'.*tent_mu"),
        ("lrgoa", {"tent_mu": 1.5}, "tent_mu must be a number from"),
        ("lrgoa", {"la_delta": float("nan")}, "la_delta must be a number"),
        ("lrgoa", {"automata": "no"}, "automata must be one of"),
        ("lrgoa", {"transfer": "v1"}, "transfer must be one of 's1'"),
        ("hs-ssa", {"dsa_rounds": 2.5}, "dsa_rounds must be an integer"),
        ("hs-ssa", "tso_k=2", "algo_params must be a dict"),
    ],
)
def test_mistakes_are_named(algo, params, message):
    with pytest.raises(ValueError, match=message):
        get_algorithm(algo, params)


def test_only_parameters_that_act_are_tuned():
    assert set(get_algorithm("lrgoa").space()) == {"tent_mu", "la_delta", "la_rate"}
    assert set(get_algorithm("bgoa").space(50)) == {"step_gain", "box_scale", "start_share"}
    assert get_algorithm("random").space(50) == {"start_share": Range(0.02, 0.8, log=True)}


def test_the_catalogue_marks_reconstructions_and_variants():
    entries = {entry.name: entry for entry in catalogue()}
    marked = {name for name, entry in entries.items() if entry.reconstructed}
    assert marked >= {"abba", "lrgoa", "iwccsca", "ssarm-sca", "sboa", "dssa"}
    for name in ("psca", "lssca", "bepo_v4", "hbbepso", "dssa"):
        assert describe(name).splitlines()[0].endswith("; an approximation)")
    assert not marked & {"hs-ssa", "bba", "sca", "pso"}
    assert entries["bba"].summary == "abba with eta=0.0, reference='best'."
    assert re.search(r"la_delta = 0.1 +tuned: 0.01 to 0.3, log\n", describe("LRGOA"))
    assert "1/D to 0.8" in describe("random")
    assert len(describe().split("\n\n")) == len(ALGORITHMS)


def test_a_registered_algorithm_selects_by_name_and_is_listed():
    register("first-few", FirstFew())
    selector = FeatureSelector("First_Few", algo_params={"count": 2}).fit(*load_iris(return_X_y=True))
    assert selector.get_support().tolist() == [True, True, False, False]
    assert "Proposes the first columns" in describe("first-few")


def test_a_name_can_be_registered_again_but_not_taken_from_another():
    register("mine", FirstFew())
    register("mine", FirstFew(count=2))
    assert get_algorithm("mine").count == 2
    for name, message in (
        ("LR-GOA", "taken by 'lrgoa'"),
        ("pso", "taken"),
        ("MINE", "taken"),
        ("a/b", "letters"),
    ):
        with pytest.raises(ValueError, match=message):
            register(name, FirstFew())


def test_an_installed_package_can_offer_an_algorithm(tmp_path, monkeypatch):
    (info := tmp_path / "offer-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: offer\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[fs_automl.algorithms]\noffered = {__name__}:FirstFew\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert get_algorithm("offered") == FirstFew()


def test_the_docs_give_every_tuned_parameter_with_its_default_and_range():
    rows = [line for line in DOCS.read_text().splitlines() if line.startswith("| ")]
    for entry in catalogue():
        ours = " ".join(row for row in rows if row.startswith(f"| `{entry.name}` "))
        assert ours, entry.name
        if entry.name != "auto" and not re.match(r"\S+ with \w+=", entry.summary):
            for name in entry.ranges.keys() - {"start_share", "box_scale"}:
                default = entry.defaults[name]
                shown = default if isinstance(default, str) else f"{default:g}"
                assert f"`{name}` {shown} ({entry.ranges[name]})" in ours, entry.name
