"""Run an algorithm, with or without the protections against overfitting."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import effective_n_jobs

from fs_automl.algorithms import Algorithm
from fs_automl.search.driver import Budget, Callback, Outcome, minimise
from fs_automl.search.subsets import SubsetProblem, weighted_fitness
from fs_automl.selection.consensus import SIZES_TO_REFIT, VotingProblem, agreed_subset
from fs_automl.selection.losses import MaskLosses
from fs_automl.selection.sampling import affordable_evaluations


@dataclass(frozen=True)
class Procedure:
    algorithm: Algorithm
    budget: Budget
    alpha: float
    guide: bool
    consensus: bool
    callbacks: Sequence[Callback]

    def run(self, losses: MaskLosses, deadline: float) -> tuple[Outcome, np.ndarray | None]:
        """The outcome, whose solution is the subset to deliver, and the votes of a consensus."""
        constraints = losses.scope.constraints
        loss = losses.smooth_loss if self.guide else losses.loss
        if not constraints.dimensions:
            only = constraints.kept[None]
            fitness = float(weighted_fitness(loss(only), constraints.share(only), self.alpha)[0])
            return Outcome(only[0], fitness, 1, 0, np.array([[1, fitness]]), "constraints"), None

        # A model or a score that cannot work should fail before the search.
        seconds_to_score = losses.try_out() if self.guide else 0.0

        def importance() -> np.ndarray:
            return losses.scope.importance(self.algorithm.ranker)

        kind = VotingProblem if self.consensus else SubsetProblem
        rows = losses.guide.rows if self.guide else len(losses.scope.data)
        problem = kind(
            self.algorithm, loss, constraints, importance, self.alpha, effective_n_jobs(losses.n_jobs), rows
        )
        rng = np.random.default_rng(losses.seed)
        outcome = minimise(self.algorithm, problem, self._budget(losses, deadline), rng, self.callbacks)
        if not isinstance(problem, VotingProblem):
            return outcome, None
        if losses.refits and time.monotonic() + SIZES_TO_REFIT * seconds_to_score > deadline:
            return replace(outcome, stopped_by="time_limit"), problem.votes
        agreed = agreed_subset(losses, problem.votes, importance(), self.alpha)
        return replace(outcome, solution=agreed), problem.votes

    def _budget(self, losses: MaskLosses, deadline: float) -> Budget:
        budget = self.budget
        if self.algorithm.protected:
            affordable = max(1, affordable_evaluations(losses.family, losses.scope.data) // budget.population)
            budget = replace(budget, iterations=min(budget.iterations, affordable))
        if budget.time_limit:
            budget = replace(budget, time_limit=max(1e-6, deadline - time.monotonic()))
        return budget
