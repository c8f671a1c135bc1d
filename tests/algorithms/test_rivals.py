"""The rivals' update rules, worked out by hand with every uniform draw fixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from fs_automl.algorithms.gwo import Leaders
from fs_automl.algorithms.scade import three_others
from fs_automl.search.driver import Budget
from tests.algorithms.harness import Stage, search

BOX = -3.0, 5.0


def flat(masks):
    return np.ones(len(masks))


def on_bits(name, params=None, **options):
    stage = Stage(name, params, **{"dimensions": 40} | options)
    stage.start = stage.start.round()
    stage.best = stage.best.round()
    return stage


def test_ssa_leader_reaches_either_way_into_the_box():
    for draw, side in (0.3, -1), (0.7, 1):
        stage = Stage("ssa", draw=draw, box=BOX)
        leader, follower, *_ = stage.first_move()
        assert_allclose(leader, stage.best + side * 2 * np.exp(-0.64) * (8 * draw - 3))
        assert_allclose(follower, (leader + stage.start[1]) / 2)


def test_tso_oscillates():
    stage = Stage("tso", draw=0.7, box=BOX)
    theta = 2 * 1.6 * 0.7 - 1.6
    wave = np.exp(-theta) * (np.cos(2 * np.pi * theta) + np.sin(2 * np.pi * theta))
    assert_allclose(
        stage.first_move(), stage.best + wave * np.abs(stage.start - (1.6 * 0.7 + 1) * stage.best)
    )


def test_pso_remembers_each_particles_best_and_limits_its_speed():
    stage = Stage("pso", draw=0.7, box=BOX)
    velocity = (0.9 * 1.6 + 1.4 * (stage.best - stage.start)).clip(-4, 4)
    x = stage.start + velocity
    assert_allclose(stage.first_move(), x)
    own = np.vstack([stage.start[:4], x[4:]])
    assert_allclose(
        stage.answer([3] * 6), x + (0.9 * velocity + 1.4 * (own + stage.best - 2 * x)).clip(-4, 4)
    )


def test_bpso_sets_bits_by_an_s_shape_and_inverts_them_by_a_v_shape():
    stage = on_bits("bpso", draw=0.7)
    assert_allclose(stage.first_move(), stage.best > stage.start)
    stage = on_bits("bpso", {"transfer": "v2"}, draw=0.7)
    assert (stage.first_move() == stage.best).all()


def test_pso_4_2_starts_with_two_thirds_small():
    sizes = search("pso-4-2", width=50, budget=Budget(30, 1))[1].batches[0].sum(axis=1)
    assert (sizes[:20] == 5).all()
    assert (sizes[20:] >= 25).all()


def test_pso_4_2_follows_the_least_error_and_then_the_least_size():
    stage = Stage("pso-4-2", {"w": 0, "c1": 0, "c2": 1}, draw=0.5)
    next(stage.search)[:] = stage.start
    stage.losses = np.array([2.0, 1, 1, 2, 2, 2])
    assert_allclose(stage.search.send(np.array([0.0, 5, 4, 0, 0, 0])), (stage.start + stage.start[2]) / 2)


def test_ga_children_are_complementary_one_point_crosses():
    stage = Stage("ga", {"mutation_rate": 0}, population=50, dimensions=9, box=BOX)
    stage.start = np.repeat(np.arange(50.0)[:, None], 9, axis=1)
    first, second = np.split(stage.first_move(), 2)
    assert 30 <= len(first) <= 50
    assert (np.count_nonzero(np.diff(first), axis=1) == (first[:, 0] != second[:, 0])).all()
    assert (np.diff(first + second) == 0).all()
    assert np.median(first) < 15  # roulette favours the fitter


def test_wolf_leaders_have_distinct_fitness_and_keep_their_place_on_a_tie():
    leaders = Leaders(np.array([[0.0], [1], [2]]), np.array([5.0, 3, 3]))
    assert leaders.positions.ravel().tolist() == [1, 0, 1]
    leaders.challenge(np.array([[7.0], [8], [9]]), np.array([3.0, 4, 6]))
    assert leaders.positions.ravel().tolist() == [1, 8, 0]


def test_gwo_and_bgwo_average_three_moves():
    def mean_move(x):
        return np.mean([lead - 1.6 * (2 * 0.7 - 1) * np.abs(1.4 * lead - x) for lead in x[:3]], axis=0)

    stage = Stage("gwo", draw=0.7, box=BOX)
    assert_allclose(stage.first_move(), mean_move(stage.start))
    stage = on_bits("bgwo", draw=0.7)
    assert_allclose(stage.first_move(), expit(10 * (mean_move(stage.start) - 0.5)) >= 0.7)


def test_bgwopso():
    stage = on_bits("bgwopso", draw=0.6)
    w = 0.8
    x = stage.start
    votes = [
        np.logical_or(lead, expit(10 * (-0.32 * np.abs(lead / 2 - w * x) - 0.5)) >= 0.6) for lead in x[:3]
    ]
    velocity = w * (0.3 + sum(0.3 * (vote - x) for vote in votes))
    assert_allclose(stage.first_move(), expit(10 * (np.mean(votes, axis=0) - 0.5)) + velocity >= 0.6)


def test_woa_spirals_encircles_or_explores():
    stage = Stage("woa", draw=0.3, box=BOX)
    x = stage.start
    best = stage.best
    assert_allclose(stage.first_move(), best + np.abs(best - x) * np.exp(-0.4) * np.cos(-0.8 * np.pi))
    for draw, prey in (0.6, best), (0.9, x[5]):
        expected = prey - 1.6 * (2 * draw - 1) * np.abs(2 * draw * prey - x)
        assert_allclose(Stage("woa", draw=draw, box=BOX).first_move(), expected)


@pytest.mark.parametrize("draw", [0.1, 0.9, 0.3, 0.7, 0.45, 0.55])
def test_hho_has_six_moves(draw):
    stage = Stage("hho", draw=draw, box=BOX)
    energy = 1.6 * (2 * draw - 1)
    jump = 2 * (1 - draw)
    x = stage.start
    prey = stage.best
    mean = stage.start.mean(axis=0)
    expected = {
        0.1: x[0] - draw * np.abs(x[0] - 2 * draw * x),
        0.9: prey - mean - draw * (8 * draw - 3),
        0.3: prey - x - energy * np.abs(jump * prey - x),
        0.7: prey - energy * np.abs(jump * prey - x),
        0.45: prey - energy * np.abs(prey - x),
        0.55: prey - energy * np.abs(jump * prey - mean),
    }[draw] + np.zeros_like(x)
    assert_allclose(stage.first_move(), expected)
    assert_allclose(stage.answer([9] * 6), expected + 0.01 * draw * 0.6966 if draw in (0.7, 0.55) else x[:0])


def test_hho_keeps_an_ordinary_move_but_not_a_dive_that_fails():
    diver = Stage("hho", draw=0.7, box=BOX)
    dive = diver.first_move().copy()
    diver.answer([9] * 6)
    assert_allclose(diver.answer([9] * 6), dive)

    stage = Stage("hho", draw=0.45, box=BOX)
    moved = stage.first_move().copy()
    stage.answer([9] * 6)
    assert_allclose(stage.answer([]), stage.best + 0.16 * np.abs(stage.best - moved))


def test_dbo_has_four_roles():
    stage = Stage("dbo", draw=0.4, population=30, box=BOX)
    p = stage.start
    best = stage.best
    rolled = stage.first_move().copy()
    assert_allclose(rolled, p[:6] + 0.3 * np.abs(p[:6] - p[-1]) + 0.1 * p[:6])

    breeders, foragers, thieves = np.split(stage.answer([9, 9, 0, 9, 9, 9]), [6, 13])
    low, high = np.sort([0.2 * rolled[2], 1.8 * rolled[2]], axis=0).clip(*BOX)
    assert_allclose(breeders, (rolled[2] + 0.4 * (2 * p[6:12] - low - high)).clip(low, high))
    low, high = np.sort([0.2 * best, 1.8 * best], axis=0).clip(*BOX)
    assert_allclose(foragers, 2 * p[12:19] - low + 0.4 * (p[12:19] - high))
    assert_allclose(thieves, best + 0.5 * (np.abs(p[19:] - rolled[2]) + np.abs(p[19:] - best)))


def test_dssa_searches_locally_from_the_second_stall_on():
    _, problem = search("dssa", loss=flat, alpha=1.0, width=200, budget=Budget(8, 3))
    assert [len(batch) for batch in problem.batches] == [8, 8, 8, *[1] * 10, 8, *[1] * 10]
    trials = np.concatenate([batch for batch in problem.batches if len(batch) == 1])
    assert set((trials != problem.batches[0][0]).sum(axis=1)) == {2, 5}


def test_ssarm_sca_replaces_a_fifth_during_the_first_tenth():
    _, problem = search("ssarm-sca", budget=Budget(10, 15))
    assert [len(batch) for batch in problem.batches] == [10, 10, 2, 10, 2, *[10] * 13]


def test_scade_blends_three_distinct_others():
    rng = np.random.default_rng(0)
    draws = np.array([three_others(4, rng) for _ in range(100)])
    for agent in range(4):
        assert len({tuple(trio) for trio in draws[:, :, agent]}) == 6
        assert {frozenset(trio) for trio in draws[:, :, agent]} == {frozenset({0, 1, 2, 3} - {agent})}


def test_mbo_children_come_from_either_land_or_the_best():
    stage = Stage("mbo", draw=0.3, population=12, box=BOX)
    assert_allclose(stage.first_move(), [stage.start[1]] * 5 + [stage.best] * 7)
    stage = Stage("mbo", draw=0.9, population=12, box=BOX)
    assert_allclose(stage.first_move(), [stage.start[11]] * 5 + [stage.start[11] + 0.1966] * 7)


def test_sboa_moves_by_a_scent_that_grows():
    stage = Stage("sboa", draw=0.5, box=BOX, progress=0.01)
    step = np.arange(6)[:, None] ** 0.1 * (0.25 * stage.best - stage.start)
    assert_allclose(stage.first_move(), stage.start + 0.01 * step)
    assert_allclose(stage.answer([9] * 6), stage.start + (0.01 + 0.025 / (0.01 * 100)) * step)


def test_sfe_candidates_are_a_subset_of_the_agent_or_one_feature_more():
    outcome, problem = search("sfe", width=30, ones=3, budget=Budget(10, 30))
    masks = np.concatenate(problem.batches)
    fitness = np.concatenate(problem.fitness)
    assert outcome.n_evaluations == 301
    added = []
    for step, mask in enumerate(masks[1:], start=1):
        agent = masks[fitness[:step].argmin()]
        added.append((mask & ~agent).sum())
        assert mask.any()
        assert added[-1] == 0 or (added[-1] == 1 and mask[agent].all())
    assert set(added) == {0, 1}


def test_sfe_finds_a_few_features_among_thousands():
    outcome, _ = search("sfe", width=2000, ones=5, budget=Budget(30, 20))
    assert outcome.solution.sum() <= 10


@pytest.mark.parametrize("population", [6, 7])
def test_a_cso_round_moves_only_the_losers(population):
    stage = Stage("cso", draw=0.5, population=population, box=BOX)
    swarm = next(stage.search)
    x = stage.start
    swarm[:] = x
    moved = stage.answer(range(population)).copy()
    stage.answer([9] * 3)
    losers = np.flatnonzero((swarm != x).any(axis=1))
    assert len(moved) == len(losers) == 3
    for loser in losers:
        winners = [w for w in range(loser) if w not in losers]
        options = x[loser] + 0.5 * (x[winners] - x[loser]) + 0.05 * (x.mean(axis=0) - x[loser])
        assert np.isclose(options, swarm[loser]).all(axis=1).any()


@pytest.mark.parametrize(
    ("name", "params", "amplitude"),
    [
        ("psca", {}, 2 * 0.8**2),
        ("psca", {"parabola": "concave"}, 2 * (1 - 0.2**2)),
        ("lssca", {}, 2 * expit(3)),
    ],
)
def test_psca_and_lssca_swing_with_their_own_amplitudes(name, params, amplitude):
    stage = Stage(name, params, draw=0.7, box=BOX)
    swing = np.sin(2 * np.pi * 0.7) * np.abs(1.4 * stage.best - stage.start)
    assert_allclose(stage.first_move(), stage.start + amplitude * swing, atol=1e-5)


@pytest.mark.parametrize("base", ["origin", "agent"])
def test_lssca_mutates_by_two_differences(base):
    stage = Stage("lssca", {"mutation_base": base}, draw=0.7, box=BOX)
    x = stage.first_move().copy()
    differences = 0.7 * (stage.best - x) + 0.7 * (x[4] - x)
    assert_allclose(stage.answer([3] * 6), differences + x * (base == "agent"))


def test_bepo_inverts_bits_by_their_distance_from_a_fading_best():
    # At first S = 1, so a distance is 0, U, 1 - U or 1. V4 of those is 0, 0.36, 0.48 and 0.64.
    stage = on_bits("bepo-v4", draw=0.4)
    first = stage.first_move().copy()
    assert (first == (stage.start != stage.best)).all()
    # Then S = 0.66: V4 is 0.51 for a bit that only the best has, and below U for every other.
    assert (stage.answer([3] * 6) == np.maximum(first, stage.best)).all()


def test_hbbepso_takes_a_bats_step_and_then_a_particles_with_a_third_pull():
    stage = on_bits("hbbepso", {"c1": 0, "c2": 0, "c3": 2}, draw=0.7)
    flown = stage.first_move()
    assert (flown == on_bits("bba", draw=0.7).first_move()).all()
    flown[:] = stage.start
    # A pull of 1.4 sets a bit, since its sigmoid is 0.8. Without one, 0.5 is below the draw.
    assert (stage.answer([5, 5, 0, 5, 5, 5]) == (stage.start[2] > stage.start)).all()
