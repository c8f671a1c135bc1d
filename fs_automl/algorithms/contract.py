"""What an algorithm declares, and what the driver hands it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Protocol, Self, get_args

import numpy as np
from numpy.typing import NDArray

from fs_automl.algorithms.transfer import S_SHAPED
from fs_automl.checks import check_choice, check_integer, check_number
from fs_automl.ranges import Range

Floats = NDArray[np.float64]
EncodingName = Literal["unit", "unit-0.6", "centred", "sigmoid", "unit-sigmoid", "relative-sigmoid", "bits"]

WORST = 1e300
"""The fitness of a candidate that scores NaN or infinity. It is finite, so no algorithm need mind either."""

Search = Generator[Floats, Floats, None]
"""`fitness = yield candidates`, with one candidate in each row.

The driver rewrites `candidates` in place to what it evaluated (clipped to the box, and for the sigmoid and
bit encodings snapped to the mask), and the algorithm owns the returned array. When the budget ends, the
driver does not resume the generator.
"""


def parameter(
    default: Any,
    tune: Range | list[Any] | None = None,
    *,
    valid: tuple[Any, ...] = (0, 1e6),
    needs: str | None = None,
    masks_only: bool = False,
) -> Any:
    """Declare a parameter: its default, and its tuning range or choices.

    `valid` is the closed interval that a number may lie in, or the choices of a string. A parameter is tuned
    only where it acts: while the parameter that it `needs` is on, and if `masks_only`, not on a function.
    """
    metadata = {"tune": tune, "valid": valid, "needs": needs, "masks_only": masks_only}
    return field(default=default, metadata=metadata)


class Run(Protocol):
    """An algorithm's view of one search. Fitness is minimised."""

    rng: np.random.Generator
    population: int
    dimensions: int
    low: float | Floats
    high: float | Floats
    """The box: two numbers in feature selection, and for a function one pair for each dimension."""
    binary: bool
    """Whether positions stand for masks, and not for a function's arguments."""
    rows: float
    """How many rows a mask's loss is the mean of, which tells a real gain from noise."""
    best: Floats
    """The best position evaluated so far. The driver replaces this array and never alters it."""
    best_fitness: float

    @property
    def progress(self) -> float:
        """The papers' t/T: the share of the budget spent."""

    @property
    def ranking(self) -> NDArray[np.intp]:
        """The dimensions, most informative first. Only feature selection has one."""

    @property
    def losses(self) -> Floats:
        """The latest batch's fitness without the size penalty."""

    def iterations(self) -> Iterator[int]:
        """Count from 1 until the budget is spent."""

    def uniform(self, count: int) -> Floats:
        """Draw positions uniformly from the box."""


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """An optimiser: a frozen dataclass of parameters, with its update rule in `search`."""

    source: ClassVar[str] = ""
    encoding: ClassVar[EncodingName] = "unit"
    continuous: ClassVar[bool] = True
    """Whether it can also minimise a function of real numbers."""
    ranker: ClassVar[Literal["mutual_information", "trees"]] = "mutual_information"
    protected: ClassVar[bool] = False
    """Whether the selector's protections against overfitting are on unless the user says otherwise."""
    follows_path: ClassVar[bool] = False
    """Whether a model family's own search takes its place, where the family has one."""

    start_share: float | None = parameter(None, valid=(0, 1))
    """The share of features that the first population selects. None keeps the algorithm's own start."""

    @property
    def reconstructed(self) -> bool:
        """Whether a defining rule is this project's reading of an incomplete source."""
        return False

    @abstractmethod
    def search(self, run: Run) -> Search: ...

    def __post_init__(self) -> None:
        check_choice("encoding", self.encoding, get_args(EncodingName))
        if self.encoding.endswith("sigmoid") and not isinstance(self, SigmoidAlgorithm):
            raise ValueError(f"For the encoding {self.encoding!r}, derive from SigmoidAlgorithm.")
        for spec in fields(self):
            value = getattr(self, spec.name)
            valid = spec.metadata.get("valid")
            if isinstance(spec.default, bool):
                check_choice(spec.name, value, (True, False))
            elif valid and isinstance(valid[0], str):
                check_choice(spec.name, value, valid)
            elif valid and not isinstance(spec.default, str):
                check = check_integer if spec.type in (int, "int") else check_number
                check(spec.name, value, *valid, optional=spec.default is None)

    def parameters(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}

    def space(self, dimensions: int | None = None) -> dict[str, Range | list[Any]]:
        """The parameters worth tuning. `dimensions` is the number of features, or None for a function."""
        space = {
            spec.name: spec.metadata["tune"]
            for spec in fields(self)
            if spec.metadata.get("tune")
            and (spec.metadata["needs"] is None or getattr(self, spec.metadata["needs"]))
            and (dimensions is not None or not spec.metadata["masks_only"])
        }
        if dimensions is not None and dimensions > 1:
            space["start_share"] = Range(1 / dimensions, 0.8, log=True)
        return space

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        if not isinstance(parameters, Mapping):
            raise ValueError(f"algo_params must be a dict of names and values, not {parameters!r}.")
        known = self.parameters()
        if unknown := sorted(parameters.keys() - known.keys()):
            raise ValueError(f"Unknown parameter {unknown[0]!r}: this algorithm takes {', '.join(known)}.")
        return replace(self, **parameters)


@dataclass(frozen=True, kw_only=True)
class SigmoidAlgorithm(Algorithm):
    """An optimiser that draws each bit from an S-shaped function of its coordinate."""

    encoding: ClassVar[EncodingName] = "sigmoid"

    box_scale: float = parameter(1.0, Range(0.25, 4, log=True), valid=(0.01, 100), masks_only=True)
    transfer: str = parameter("s2", valid=tuple(S_SHAPED))

    def half_width(self, dimensions: int) -> float:
        """The B of the box [-B, B], before `box_scale`. At ln D, an agent at rest flips about one bit."""
        return max(2.0, float(np.log(dimensions)))
