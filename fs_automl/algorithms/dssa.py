"""DSSA: the dynamic salp swarm."""

from dataclasses import dataclass

from fs_automl.algorithms.chaos import singer_step
from fs_automl.algorithms.contract import Algorithm, Range, Run, Search, parameter
from fs_automl.algorithms.operators import flip_at_random
from fs_automl.algorithms.ssa import leader_move


@dataclass(frozen=True, kw_only=True)
class DynamicSalpSwarm(Algorithm):
    """A Singer map picks each follower's move, and a stall starts a local search around the best."""

    source = "Tubishat et al. (2021), approximated from a third party's version"
    reconstructed = True
    continuous = False

    local_trials: int = parameter(10, Range(1, 30))
    stall_limit: int = parameter(2, Range(1, 10), valid=(1, 1e6))

    def search(self, run: Run) -> Search:
        rng = run.rng
        chain = run.uniform(run.population)
        yield chain
        chaos = rng.random()
        stall = 0
        for _ in run.iterations():
            record = run.best_fitness
            chain[0] = leader_move(run)
            partners = rng.integers(run.population, size=(run.population - 1, 2)).tolist()
            for index, (a, b) in enumerate(partners, start=1):
                chaos = singer_step(chaos, rng)
                if chaos < 0.5:
                    chain[index] = (chain[index] + chain[index - 1]) / 2
                else:
                    chain[index] = (chain[a] + chain[b] + chain[0]) / 3
            yield chain
            if run.best_fitness == record and stall + 1 >= self.stall_limit:
                for _ in range(self.local_trials):
                    yield flip_at_random(run.best.copy(), 2 if rng.random() < 0.5 else 5, rng)[None]
            stall = 0 if run.best_fitness < record else stall + 1
