"""A result as plain text for a terminal, where the last lines are the ones that get read."""

import textwrap
from collections import Counter
from math import isfinite
from typing import Any

from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.folds import METHODS
from fs_automl.evaluation.verdict import verdict
from fs_automl.evaluation.wording import amounts, listed, number
from fs_automl.models.registry import NAMES

_WIDTH = 100
_MOST_NAMES = 40
_MOST_SIZES = 7
_STABILITY = ((0.75, "nearly the same columns"), (0.4, "partly the same columns"))
"""The bands that Nogueira suggests."""


def findings(result: Evidence) -> list[str]:
    """What a run shows beside its verdict: about the model, the tuning, the search and its stability."""
    found = [_model(result), _tuning(result), *_rival_searches(result), _stability(result)]
    if isfinite(result.search_score):
        found.append(
            f"The search's own score is {number(result.search_score)}. "
            "It chose the columns by that score, so it is no estimate for new rows."
        )
    return list(filter(None, found))


def text(result: Evidence) -> str:
    """The notes, the scores and the run's link, and last the verdict and the columns."""
    remarks = filter(None, [*result.notes, _model(result), _tuning(result), _stability(result)])
    parts = ["\n".join(_wrap(line, "- ") for line in remarks), _scores(result), _curve(result)]
    if result.run_url:
        start = f"\n(Start the UI first with: {result.ui_command})" if result.ui_command else ""
        parts.append(f"Open the run: {result.run_url}{start}")
    parts.append(_wrap(verdict(result)))
    if result.n_selected:
        names = listed(result.ranking[: result.n_selected], _MOST_NAMES, quoted=False)
        parts.append(_wrap(f"Selected, best first: {names}"))
    return "\n\n".join(filter(None, parts))


def _model(result: Evidence) -> str:
    if result.family not in NAMES:  # The user's own estimator has no name of ours.
        return ""
    return result.family_reason or f"The model family is {result.family}."


def _tuning(result: Evidence) -> str:
    states = Counter(trial.state for trial in result.trials)
    counts = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    if result.best_trial is None:
        return f"No trial finished, so {result.algo} ran with its defaults."
    if len(result.trials) == 1 and result.best_trial == 0:
        return f"Nothing was tuned: {result.algo} ran with its defaults."
    if result.best_trial == 0:
        return f"The defaults of {result.algo} stand: no trial clearly beat them ({counts})."
    params = ", ".join(f"{name}={_value(value)}" for name, value in result.best_params.items())
    return f"Tuning chose trial {result.best_trial} ({counts}): {params}."


def _rival_searches(result: Evidence) -> list[str]:
    words = {"inconclusive": "could not be told from", "no difference": "scored the same as"}
    return [
        f"On unseen rows, the selection {words.get(test.verdict, f'did {test.verdict} than')} {name}."
        for method, name in (("defaults", "the default parameters"), ("random", "random search"))
        if (test := result.tests.get(method))
    ]


def _stability(result: Evidence) -> str:
    stability = result.stability
    if stability is None or not result.fold_masks.any() or result.fold_masks.all():
        return ""
    figure = f"{stability:.2f}"
    if (merged := result.stability_with_substitutes) is not None and merged >= stability + 0.01:
        figure += f", and {merged:.2f} with substitutes counted as one"
        stability = merged
    choice = next(
        (words for least, words in _STABILITY if stability >= least),
        "largely different columns, so expect another sample to change the selection",
    )
    return f"Stability is {figure}: the outer folds chose {choice}."


def _scores(result: Evidence) -> str:
    if not result.folds:
        return ""
    rows = [("On unseen rows", result.scoring[:30], "selection minus this (95% interval)")]
    rows.append((METHODS["tuned"], number(result.scores["tuned"]), ""))
    for method, test in result.tests.items():
        difference = amounts(result.scoring, test.difference, signed=True)
        if test.interval:
            difference += f" ({amounts(result.scoring, *test.interval, signed=True).removesuffix(' points')})"
        rows.append((METHODS[method], number(result.scores[method]), f"{difference}, {test.verdict}"))
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return "\n".join(f"{name:<{first}}  {score:>{second}}  {rest}".rstrip() for name, score, rest in rows)


def _curve(result: Evidence) -> str:
    """A few rows of the size curve, from the smallest to the largest."""
    curve = result.size_curve.dropna(subset="test_score")
    if len(curve) < 2:
        return ""
    places = sorted({round(step * (len(curve) - 1) / (_MOST_SIZES - 1)) for step in range(_MOST_SIZES)})
    points = (f"{row.n_features:,}: {number(row.test_score)}" for row in curve.iloc[places].itertuples())
    return _wrap(f"By number of columns:  {',  '.join(points)}")


def _value(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _wrap(line: str, bullet: str = "") -> str:
    return textwrap.fill(
        line,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
