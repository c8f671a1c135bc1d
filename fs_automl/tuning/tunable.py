"""What a study tunes: the usual ranges, less what the user pinned, with what the user added."""

from difflib import get_close_matches

from fs_automl.data.dataset import Dataset
from fs_automl.models.family import ESTIMATOR
from fs_automl.options import Role, options_with
from fs_automl.ranges import Range, Ranges
from fs_automl.tuning.factory import SelectorFactory
from fs_automl.tuning.space import Space, nearest, read_range

_ALPHA: Ranges = {"alpha": Range(0.85, 0.999)}


def space_of(factory: SelectorFactory, n_rows: int, n_columns: int) -> Space:
    options = factory.options
    algorithms = factory.algorithms
    defaults = {name: factory.defaults[name] for name in options_with(Role.TUNABLE)}
    of_model, model_defaults = factory.model_space(n_rows)
    defaults |= model_defaults
    usual = of_model | _ALPHA
    # Fitness values can be compared only while the model and the weight that define them stay fixed.
    ranges = dict(usual) if factory.validates else {}
    owners: dict[str, str] = {}
    for algo, algorithm in algorithms.items():
        defaults |= {algorithms.key(algo, name): value for name, value in algorithm.parameters().items()}
        owners |= {algorithms.key(algo, name): algo for name in algorithm.parameters()}
        ranges |= {algorithms.key(algo, name): one for name, one in algorithm.space(n_columns).items()}
    pinned = [key for name in options["algo_params"] or () for key in algorithms.keys_of(name)]
    pinned += [ESTIMATOR + name for name in options["estimator_params"] or ()]
    pinned += [name for name in usual if options.get(name) is not None]
    usual |= ranges
    if factory.selects_first:
        ranges = of_model
    ranges = {name: values for name, values in ranges.items() if name not in pinned}

    given = _given_ranges(factory)
    for key, (name, values) in given.items():
        _check_tunable(key, list(defaults), pinned, factory.validates)
        ranges[key] = read_range(name, values, usual.get(key), defaults[key])
    if len(algorithms) == 1:
        owners = {}
    else:
        ranges = {"algo": list(algorithms), **ranges}

    starts = []
    for algo in algorithms:
        protections = {name: factory.protection(name, algo) for name in options_with(Role.PROTECTION)}
        start = defaults | {"algo": algo} | protections
        start |= {key: nearest(ranges[key], start[key]) for key in given}
        starts.append({name: start[name] for name in ranges if owners.get(name, algo) == algo})
    return Space(ranges, starts, owners)


def check_space(space: Space, factory: SelectorFactory, data: Dataset) -> None:
    """Try each choice, and each end of a range, that the user gave."""
    for start in space.starts:
        for key in filter(start.__contains__, _given_ranges(factory)):
            values = space.ranges[key]
            for value in values if isinstance(values, list) else (values.low, values.high):
                factory.selector(start | {key: value}, 0).check(data)


def _given_ranges(factory: SelectorFactory) -> dict[str, tuple[str, object]]:
    """The user's name and range for each of the study's parameters that has one."""
    given = factory.options["space"] or {}
    return {key: (name, given[name]) for name in given for key in factory.algorithms.keys_of(name)}


def _check_tunable(key: str, known: list[str], pinned: list[str], validates: bool) -> None:
    if key not in known:
        plain = ", ".join(name for name in known if not name.startswith(ESTIMATOR))
        hints = "".join(f" Did you mean {name!r}?" for name in get_close_matches(str(key), known, 1))
        raise ValueError(f"space has {key!r}, which is none of {plain} or {ESTIMATOR}<parameter>.{hints}")
    if key in pinned:
        raise ValueError(f"{key} has both a fixed value and a range in space. Give one of them.")
    if key == "alpha" and not validates:
        raise ValueError("alpha cannot be tuned with objective='fitness', since it defines the fitness.")
