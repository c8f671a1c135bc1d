"""The five papers' algorithms, against the properties and formulas that their papers state."""

import numpy as np
import pytest
from scipy.stats import entropy

from fs_automl.algorithms import get_algorithm
from fs_automl.algorithms.hs_ssa import QUARTER_PROBABILITIES
from fs_automl.algorithms.izoa import GOLDEN_CUTS
from fs_automl.algorithms.lrgoa import Automaton, refracted_opposite
from fs_automl.algorithms.transfer import V_SHAPED
from fs_automl.search.driver import Budget
from tests.algorithms.harness import FIVE, Stage, search

BOX = -3.0, 5.0


@pytest.mark.parametrize("name", FIVE)
@pytest.mark.parametrize("ones", [8, 20, 32])
def test_closes_in_on_a_hidden_mask_of_any_density(name, ones):
    runs = (search(name, width=40, ones=ones, seed=seed, alpha=1.0, budget=Budget()) for seed in range(10))
    assert np.mean([40 * outcome.fitness for outcome, _ in runs]) < 6


@pytest.mark.parametrize("name", FIVE)
def test_beats_random_search_among_2000_features(name):
    ours, random = (
        search(n, width=2000, ones=20, budget=Budget(max_evaluations=1500))[0] for n in (name, "random")
    )
    assert ours.fitness < random.fitness


@pytest.mark.parametrize(
    ("name", "evaluations"),
    {
        "abba": 10,
        "lrgoa": 20,
        "iwccsca": 11,
        "izoa": 20,
        "bgoa": 10,
        "sca": 10,
        "zoa": 20,
        "scade": 20,
        "dbo": 10,
        "cso": 10,
    }.items(),
)
def test_evaluations_in_an_iteration(name, evaluations):
    assert search(name)[0].n_evaluations == 10 + 12 * evaluations


class TestHsSsa:
    def test_the_ranked_start_favours_each_quarter_over_the_next_and_excludes_none(self):
        stage = Stage("hs-ssa", population=5000, dimensions=8)
        stage.ranking = np.array([7, 0, 6, 1, 5, 2, 4, 3])
        selected = next(stage.search)[:, stage.ranking] > 0.5
        assert selected[:3000].mean(axis=0) == pytest.approx(np.repeat([0.8, 0.6, 0.4, 0.2], 2), abs=0.03)
        assert selected[3000:].mean(axis=0) == pytest.approx(0.5, abs=0.04)
        assert (np.diff([*QUARTER_PROBABILITIES, 0]) < 0).all()

    def test_followers_average_with_a_predecessor_that_has_moved(self):
        stage = Stage("hs-ssa", draw=0.7)
        expected = [stage.best + 2 * np.exp(-(0.8**2)) * 0.7]
        for salp in stage.start[1:]:
            expected.append((salp + expected[-1]) / 2)
        np.testing.assert_allclose(stage.first_move(), expected)

    def test_the_other_followers_take_the_transient_move(self):
        stage = Stage("hs-ssa", draw=0.3)
        z = 1.6
        expected = stage.best + np.exp(z - 2 * z * 0.3) * (stage.start - (3 * z * 0.3 + 1) * stage.best)
        np.testing.assert_allclose(stage.first_move()[1:], expected[1:])

    def test_three_stalls_start_the_early_search_and_then_the_late_one(self):
        _, problem = search(
            "hs-ssa", {"dsa_rounds": 2}, loss=lambda m: np.ones(len(m)), alpha=1.0, budget=Budget(10, 7)
        )
        assert [len(batch) for batch in problem.batches] == [10, 10, 10, 10, 5, 10, 10, 10, 2, 2, 10]

    def test_the_early_search_replaces_the_worse_half(self):
        stage = Stage("hs-ssa", {"stall_limit": 1}, population=8, dimensions=30)
        chain = stage.first_move()
        before = chain.copy()
        newcomers = stage.answer([7, 0, 6, 1, 5, 2, 4, 3])
        assert set(((newcomers[2:] > 0.5) != (stage.best > 0.5)).sum(axis=1)) <= {1, 2, 3, 4, 5}
        stage.rng = Stage(draw=0.7).rng  # from here on all follow, so each old position can be recovered
        moved = stage.answer([0] * 4)
        recovered = 2 * moved[1:] - moved[:-1]
        np.testing.assert_allclose(recovered[[0, 2, 4, 6]], before[[1, 3, 5, 7]])
        np.testing.assert_allclose(recovered[[5, 3, 1]], newcomers[:3])

    def test_the_late_search_swaps_by_rank_and_a_failure_replaces_the_worst(self):
        stage = Stage("hs-ssa", {"stall_limit": 1, "dsa_rounds": 1}, draw=0.3, dimensions=8, progress=0.9)
        stage.best = np.array([0.9, 0.1, 0.9, 0.1, 0.9, 0.1, 0.9, 0.1])
        stage.first_move()
        swap, shaken = stage.answer(range(6))
        assert (swap > 0.5).tolist() == [1, 1, 1, 1, 0, 0, 0, 0]
        assert (shaken != stage.best).sum() == 2
        stage.rng = Stage(draw=0.7).rng
        moved = stage.answer([3, 2])
        np.testing.assert_allclose(2 * moved[5] - moved[4], shaken)


class TestAbba:
    @pytest.mark.parametrize(
        ("better", "expected"),
        [([0, 1, 2, 3], 1), ([1, 1, 1, 1], 0), ([2], 0), ([0, 0, 1, 2], entropy([2, 1, 1]) / np.log(4))],
    )
    def test_diversity_is_the_scaled_entropy_of_the_better_bats(self, better, expected):
        bats = np.eye(9)[[*better, 7, 8]]
        fitness = np.array([0.0] * len(better) + [1, 1])
        assert get_algorithm("abba").diversity(bats, fitness) == pytest.approx(expected)
        over_all = get_algorithm("abba", {"entropy_divisor": "population"}).diversity(bats, fitness)
        assert over_all == pytest.approx(expected * np.log(len(better)) / np.log(len(bats)))

    def test_the_transfer_adds_most_to_slow_and_alike_bats(self):
        chance = get_algorithm("abba").inversion_probability
        speed = np.linspace(0, 6, 25)
        plain = V_SHAPED["v4"](speed)
        added = np.array([chance(speed, diversity) - plain for diversity in (0, 0.4, 0.9)])
        assert np.array_equal(chance(speed, 0.4), chance(-speed, 0.4))
        assert np.array_equal(chance(speed, 1), plain)
        assert ((added > 0) & (plain + added <= 1)).all()
        assert (np.diff(added, axis=0) < 0).all()
        assert (np.diff(added, axis=1) < 0).all()

    @pytest.mark.parametrize(("name", "pulse_falls"), [("abba", True), ("abba-1", False), ("bba", False)])
    def test_only_abba_reacts_to_a_bat_beating_itself(self, name, pulse_falls):
        stage = Stage(name, {"r0": 0.0}, population=20, dimensions=300)
        stage.start = stage.start.round()
        stage.best = stage.best.round()
        bats = stage.first_move()
        for fitness in np.linspace(-0.1, -0.9, 40):  # ever better, but never as good as the best
            stage.best = 1 - stage.best
            bats = stage.answer([fitness] * 20)
        copies = (bats == stage.best).all(axis=1).mean()  # at a pulse rate of 0, a bat copies the best
        assert (copies > 0.8) == pulse_falls


class TestLrgoa:
    @pytest.mark.parametrize(("name", "c"), [("lrgoa", 0.9), ("bgoa", 1 - 0.2 * (1 - 1e-5))])
    def test_the_move_is_the_best_plus_the_social_forces(self, name, c):
        stage = Stage(name, draw=0.2, box=BOX)
        expected = np.tile(stage.best, (6, 1))
        for i, other in np.argwhere(~np.eye(6, dtype=bool)):
            gap = stage.start[other] - stage.start[i]
            distance = np.linalg.norm(gap)
            r = 2 + distance % 2
            expected[i] += c * c * 4 * (0.5 * np.exp(-r / 1.5) - np.exp(-r)) * gap / distance
        np.testing.assert_allclose(stage.first_move(), expected)

    def test_each_move_is_followed_by_its_refracted_opposite(self):
        stage = Stage("lrgoa", draw=0.5, box=BOX)
        moved = stage.first_move().copy()
        np.testing.assert_allclose(stage.answer(range(6)), 1 + (1 - moved) / 1.25)

    def test_refraction_without_bending_is_the_plain_opposite(self):
        x = np.array([[-3.0, 0.0, 4.5]])
        assert np.array_equal(refracted_opposite(x, 1.0, np.ones((1, 1))), -3 + 5 - x)

    def test_an_automaton_learns_linearly(self):
        automaton = Automaton(delta=0.1, rate=0.1)
        assert automaton.adjust(0.1) == pytest.approx(0.9)
        automaton.learn(True)
        assert automaton.probabilities == pytest.approx([0.4, 0.3, 0.3])
        assert automaton.adjust(0.99) == pytest.approx(1)
        automaton.learn(False)
        assert automaton.probabilities == pytest.approx([0.41, 0.32, 0.27])

    def test_its_probabilities_stay_positive_and_sum_to_one(self):
        automaton = Automaton(delta=0.3, rate=0.5)
        rng = np.random.default_rng(0)
        for draw, rewarded in zip(rng.random(2000), rng.random(2000) < 0.8, strict=True):
            assert 1e-5 <= automaton.adjust(draw) <= 1
            automaton.learn(rewarded)
            assert min(automaton.probabilities) > 0
            assert sum(automaton.probabilities) == pytest.approx(1)

    def test_at_the_default_gain_the_step_changes_how_many_bits_flip(self):
        def flips(params):
            _, problem = search(
                "lrgoa", params, width=60, loss=lambda m: np.ones(len(m)), alpha=1.0, budget=Budget(30, 5)
            )
            return (np.array(problem.batches[1::2]) != problem.batches[0][0]).mean()

        assert flips({}) > 1.2 * flips({"step_gain": 0})


class TestIwccsca:
    def test_the_amplitude_falls_slowly_and_then_quickly(self):
        progress = np.linspace(0, 1, 41)
        curves = np.array(
            [[get_algorithm("iwccsca", {"curve_k": k}).amplitude(p) for p in progress] for k in (1, 3, 5)]
        )
        assert curves[1, ::10] == pytest.approx([2, 1.991, 1.892, 1.451, 0], abs=5e-4)
        assert (np.diff(curves) < 0).all()
        assert (np.diff(curves, 2) < 0).all()
        assert (curves >= 2 * (1 - progress)).all()
        assert (np.diff(curves, axis=0) >= 0).all()

    def test_the_weight_falls_from_w_max_to_w_min_and_tuning_reaches_one(self):
        algorithm = get_algorithm("iwccsca")
        assert [algorithm.weight(p) for p in (0, 0.5, 1)] == pytest.approx([0.9, 0.65, 0.4])
        assert algorithm.space(30)["w_max"].high == algorithm.space(30)["w_min"].high == 1
        assert get_algorithm("iwccsca", {"w_max": 0.7, "w_min": 1}).weight(1) == 0.7

    @pytest.mark.parametrize(
        ("name", "amplitude", "weight"),
        [
            ("iwccsca", 1.8924, 0.65),
            ("c-sca", 1.8924, 1),
            ("i-sca", 1, 0.65),
            ("cc-sca", 1, 1),
            ("sca", 1, 1),
        ],
    )
    def test_the_swing_of_each_ablation(self, name, amplitude, weight):
        stage = Stage(name, draw=0.3, box=BOX, progress=0.5)
        swing = amplitude * np.sin(0.6 * np.pi) * np.abs(0.6 * stage.best - stage.start)
        np.testing.assert_allclose(stage.first_move(), weight * stage.start + swing, atol=1e-3)

    def test_a_mutant_of_the_best_never_becomes_an_agent(self):
        stage = Stage("cc-sca", draw=0.6, box=BOX, progress=1.0)  # the amplitude is 0 by now
        stage.first_move()
        z = 0.01 + 0.98 * 0.6
        np.testing.assert_allclose(stage.answer(range(6)), [stage.best * 4 * z * (1 - z)])
        assert np.array_equal(stage.answer([-9]), stage.start)

    def test_half_the_mutations_are_cauchy(self):
        stage = Stage("cc-sca", draw=0.4, dimensions=4000, box=BOX)
        stage.first_move()
        quartiles = np.percentile(stage.answer(range(6)) / stage.best - 1, [25, 50, 75])
        assert quartiles == pytest.approx([-1, 0, 1], abs=0.12)

    def test_the_best_never_worsens(self):
        seen = []
        _, problem = search("iwccsca", callbacks=[lambda outcome: seen.append(outcome.fitness)])
        assert seen == np.minimum.accumulate(np.concatenate(problem.fitness))[20::11].tolist()


class TestIzoa:
    @pytest.mark.parametrize("draw", [0.3, 0.7])
    def test_forages_and_defends_keeping_only_gains(self, draw):
        stage = Stage("izoa", draw=draw, box=BOX, progress=0.1)
        times = 1 if draw < 0.5 else 2
        x = stage.start.copy()
        pioneer = stage.best
        foraging = np.exp(-1) * x + draw * (pioneer - times * x)
        np.testing.assert_allclose(stage.first_move(), foraging)

        x[4:] = foraging[4:]  # zebra 3 only ties
        assert pytest.approx((-0.7416, 0.7416), abs=1e-4) == GOLDEN_CUTS
        q = GOLDEN_CUTS[0] * (pioneer if draw <= 0.5 else x[4]) - GOLDEN_CUTS[1] * times * x
        sine = np.sin(2 * np.pi * draw)
        np.testing.assert_allclose(stage.answer([3] * 6), x * abs(sine) - np.pi * draw * sine * np.abs(q))

    @pytest.mark.parametrize("draw", [0.3, 0.7])
    def test_plain_zoa(self, draw):
        stage = Stage("zoa", draw=draw, box=BOX)
        times = 1 if draw < 0.5 else 2
        x = stage.start
        np.testing.assert_allclose(stage.first_move(), x + draw * (stage.best - times * x))
        step = 0.01 * (2 * draw - 1) * 0.8 * x if draw <= 0.5 else draw * (x[4] - times * x)
        np.testing.assert_allclose(stage.answer([9] * 6), x + step)
