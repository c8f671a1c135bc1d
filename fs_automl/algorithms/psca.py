"""PSCA: the sine cosine algorithm with a parabolic amplitude. An approximation."""

from dataclasses import dataclass

from fs_automl.algorithms.contract import Run, Search, parameter
from fs_automl.algorithms.iwccsca import SineCosineFamily, sine_cosine_step

_PARABOLAS = ("convex", "concave")


@dataclass(frozen=True, kw_only=True)
class ParabolicSineCosine(SineCosineFamily):
    """Sine cosine swings whose amplitude falls along a parabola.

    Parameters
    ----------
    parabola : {"convex", "concave"}, default="convex"
        With s the share of the budget spent, the amplitude is `a (1 - s)^2` or `a (1 - s^2)`. The
        description that was available fits both.
    """

    source = "Liu and Ma (2017), approximated from its description in Chen and Tang (2022)"
    reconstructed = True

    parabola: str = parameter("convex", list(_PARABOLAS), valid=_PARABOLAS)

    def search(self, run: Run) -> Search:
        positions = run.uniform(run.population)
        yield positions
        for _ in run.iterations():
            positions += sine_cosine_step(run, positions, self.amplitude(run.progress))
            yield positions

    def amplitude(self, progress: float) -> float:
        return self.a * ((1 - progress) ** 2 if self.parabola == "convex" else 1 - progress**2)
