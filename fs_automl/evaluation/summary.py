"""A result in words, which claim no more than its outer folds show."""

import textwrap
from collections import Counter
from math import ceil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fs_automl.evaluation.result import TuneResult

_WIDTH = 100
_MOST_NAMES = 40
_IN_POINTS = ("accuracy", "f1", "precision", "recall", "roc_auc", "jaccard")
_STABILITY = ((0.75, "nearly the same columns"), (0.4, "partly the same columns"))  # Nogueira's bands


def verdict(result: "TuneResult") -> str:
    size = f"{result.n_selected:,} of {len(result.feature_names):,} columns"
    if not result.folds:
        return f"Selected {size}. No outer fold was scored, so there is no figure for unseen rows."
    scores = result.scores
    test = result.tests["all_features"]
    figures = (
        f"With {size}, {result.scoring} on unseen rows is {number(scores['tuned'])}, "
        f"against {number(scores['all_features'])} with all"
    )
    if test.interval is None:
        return f"Inconclusive. {figures}. One fold cannot show how much of that is chance."
    low, high = test.interval
    if _beats_a_guess(result) or high < 0:
        if test.verdict == "no difference":
            return f"No difference from all features. {figures}, and the same on every fold."
        if test.verdict != "inconclusive":
            least, most = sorted((abs(low), abs(high)))
            span = f"by between {_amount(result, least)} and {_amount(result, most)} (95% interval)"
            return f"{test.verdict.capitalize()} than all features. {figures}: {test.verdict} {span}."
        return f"Inconclusive against all features. {figures}: {_bounds(result, low, high)}."
    return (
        f"No evidence that these columns predict the target. {figures} and {number(scores['constant'])} "
        "for a constant guess. The folds cannot tell the selection from that guess."
    )


def findings(result: "TuneResult") -> list[str]:
    found = [_tuning(result)]
    for method, name in (("defaults", "the default parameters"), ("random", "random search")):
        if test := result.tests.get(method):
            outcome = {"inconclusive": "could not be told from", "no difference": "scored the same as"}.get(
                test.verdict, f"did {test.verdict} than"
            )
            found.append(f"On unseen rows, the tuned search {outcome} {name}.")
    if (stability := result.stability) is not None:
        choice = next(
            (words for least, words in _STABILITY if stability >= least),
            "largely different columns, so expect another sample to change the selection",
        )
        found.append(f"Stability is {stability:.2f}: the outer folds chose {choice}.")
    found.append(
        f"The search's own score is {number(result.search_score)}. "
        "It chose the columns by that score, so it is no estimate for new rows."
    )
    return found


def text(result: "TuneResult", methods: dict[str, str]) -> str:
    names = [name if name.isprintable() else repr(name) for name in result.ranking[: result.n_selected]]
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    parts = [_wrap(result.verdict), _wrap(f"Selected, best first: {', '.join(names[:_MOST_NAMES])}{more}")]
    if result.folds:
        parts.append(_table(result, methods))
    parts.append("\n".join(_wrap(line, "- ") for line in [*result.findings, *result.notes]))
    if result.run_url:
        start = f"\n(Start the UI first with: {result.ui_command})" if result.ui_command else ""
        parts.append(f"Open the run: {result.run_url}{start}")
    return "\n\n".join(parts)


def _beats_a_guess(result: "TuneResult") -> bool:
    test = result.tests["constant"]
    return test.interval is not None and test.interval[0] > 0


def _bounds(result: "TuneResult", low: float, high: float) -> str:
    if low < 0 < high:
        return (
            f"no more than {_amount(result, -low)} worse, "
            f"and no more than {_amount(result, high)} better (95% interval)"
        )
    return (
        f"the 95% interval of the difference is {low:+.3g} to {high:+.3g}, "
        f"which is too weak once {len(result.tests)} comparisons are allowed for"
    )


def _tuning(result: "TuneResult") -> str:
    states = Counter(trial.state for trial in result.trials)
    counts = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    if result.best_trial is None:
        return f"No trial finished, so {result.algo} ran with its defaults."
    if result.best_trial == 0:
        return f"The defaults of {result.algo} stand: no trial clearly beat them ({counts})."
    params = ", ".join(f"{name}={_value(value)}" for name, value in result.best_params.items())
    return f"Tuning chose trial {result.best_trial} ({counts}): {params}."


def _table(result: "TuneResult", methods: dict[str, str]) -> str:
    rows = [
        (
            f"On unseen rows ({len(result.folds)} folds)",
            result.scoring[:30],
            "tuned minus this (95% interval)",
        )
    ]
    for method, score in result.scores.items():
        test = result.tests.get(method)
        difference = ""
        if test:
            shape = "{:+.3f}" if 0.01 <= max(map(abs, result.scores.values())) < 1000 else "{:+.3g}"
            span = f" ({shape} to {shape})".format(*test.interval) if test.interval else ""
            difference = f"{shape.format(test.difference)}{span}, {test.verdict}"
        rows.append((methods[method], number(score), difference))
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return "\n".join(f"{name:<{first}}  {score:>{second}}  {rest}".rstrip() for name, score, rest in rows)


def _amount(result: "TuneResult", size: float) -> str:
    if any(name in result.scoring for name in _IN_POINTS):
        return f"{ceil(round(size * 1000, 6)) / 10:.1f} points"
    return f"{size:.3g}"


def number(score: float) -> str:
    return f"{score:.3f}" if score == 0 or 0.01 <= abs(score) < 1000 else f"{score:.4g}"


def _value(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _wrap(line: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        line,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
