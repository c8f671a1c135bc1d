"""What an algorithm declares, and what the driver hands it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from fs_automl.checks import check_integer, check_number

Floats = NDArray[np.float64]
EncodingName = Literal["unit", "centred", "sigmoid", "bits"]

Search = Generator[Floats, Floats, None]
"""`fitness = yield candidates`, with one candidate in each row.

The driver rewrites `candidates` in place to what it evaluated (clipped to the box, and for the sigmoid and
bit encodings snapped to the mask), and the algorithm owns the returned array. When the budget ends, the
driver does not resume the generator.
"""


@dataclass(frozen=True)
class Range:
    """An interval to tune within. Integer ends give integer values."""

    low: float
    high: float
    log: bool = False
    step: int = 1


def parameter(
    default: Any, tune: Range | list[Any] | None = None, *, valid: tuple[float, float] = (0, np.inf)
) -> Any:
    """Declare a parameter: its default, its tuning range or choices, and the closed interval it accepts."""
    return field(default=default, metadata={"tune": tune, "valid": valid})


class Run(Protocol):
    """An algorithm's view of one search. Fitness is minimised."""

    rng: np.random.Generator
    population: int
    dimensions: int
    low: float
    high: float
    best: Floats
    """The best position evaluated so far. The driver replaces this array and never alters it."""
    best_fitness: float

    @property
    def progress(self) -> float:
        """The papers' t/T: the share of the budget spent."""

    @property
    def ranking(self) -> NDArray[np.intp]:
        """The dimensions, most informative first. Only feature selection has one."""

    def iterations(self) -> Iterator[int]:
        """Count from 1 until the budget is spent."""

    def uniform(self, count: int) -> Floats:
        """Draw positions uniformly from the box."""


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """An optimiser: a frozen dataclass of parameters, with its update rule in `search`."""

    source: ClassVar[str] = ""
    reconstructed: ClassVar[bool] = False
    """Whether part of the rule is this project's reading of an incomplete source."""
    encoding: ClassVar[EncodingName] = "unit"
    continuous: ClassVar[bool] = True
    """Whether it can also minimise a function of real numbers."""
    ranker: ClassVar[Literal["mutual_information", "trees"]] = "mutual_information"
    protected: ClassVar[bool] = False
    """Whether the selector's protections against overfitting are on unless the user says otherwise."""

    start_share: float | None = parameter(None, valid=(0, 1))
    """The share of features that the first population selects. None keeps the algorithm's own start."""

    @abstractmethod
    def search(self, run: Run) -> Search: ...

    def half_width(self, dimensions: int) -> float:
        """The B of the sigmoid encoding's box [-B, B]."""
        return max(2.0, float(np.log(dimensions)))

    def __post_init__(self) -> None:
        for spec in fields(self):
            if "valid" not in spec.metadata or isinstance(spec.default, str | bool):
                continue
            check = check_integer if spec.type in (int, "int") else check_number
            check(spec.name, getattr(self, spec.name), *spec.metadata["valid"], optional=spec.default is None)

    def parameters(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}

    def space(self, dimensions: int | None = None) -> dict[str, Range | list[Any]]:
        """The parameters worth tuning. `dimensions` is the number of features, or None for a function."""
        space = {spec.name: spec.metadata["tune"] for spec in fields(self) if spec.metadata.get("tune")}
        if dimensions is not None and dimensions > 1:
            space["start_share"] = Range(1 / dimensions, 0.8, log=True)
        return space

    def with_parameters(self, parameters: dict[str, Any]) -> Self:
        known = self.parameters()
        if unknown := sorted(parameters.keys() - known.keys()):
            raise ValueError(f"Unknown parameter {unknown[0]!r}: this algorithm takes {', '.join(known)}.")
        return replace(self, **parameters)
