"""A result's verdict, which claims no more than its outer folds show."""

from math import isfinite
from statistics import fmean
from typing import Literal

from fs_automl.evaluation.evidence import Evidence
from fs_automl.evaluation.wording import amounts, counted, listed, number
from fs_automl.metrics.score import Score
from fs_automl.stats.significance import Significance, corrected_t_test

Outcome = Literal[
    "better",
    "worse",
    "inconclusive",
    "no difference",
    "no evidence",
    "all kept",
    "none selected",
    "not tested",
]
MaxLossOutcome = Literal["held", "unproven", "broken"]

_LEVEL_OF_RANKING = 0.01
_SHARE_OF_DRIFT = 0.9
_MOST_LEAKS = 3
_HEADLINES = {
    "better": "Better than all features.",
    "worse": "Worse than all features.",
    "inconclusive": "Inconclusive against all features.",
    "no difference": "No difference from all features.",
    "no evidence": "No evidence that these columns predict the target.",
    "all kept": "Nothing could be dropped.",
    "none selected": "No column was selected.",
    "not tested": "",
}
_CHANCE = {
    "constant": "a constant guess",
    "shuffled": "the same predictions given at random",
    "adjusted_constant": "a constant guess",
}


def outcome(result: Evidence) -> Outcome:
    """The verdict in a word or two."""
    if not result.n_selected:
        return "none selected"
    if not result.folds:
        return "not tested"
    test = result.tests["all_features"]
    chance, against_chance = _against_chance(result)
    if against_chance.interval is not None and against_chance.verdict != "better" and not _ranking(result):
        # A selection that has lost what all features predict is worse, and not just unproven.
        has_signal = (
            chance != "adjusted_constant" and result.compare("all_features", chance).verdict == "better"
        )
        return "worse" if has_signal and test.verdict == "worse" else "no evidence"
    if result.support.all() and result.chosen_size is None:
        return "all kept"
    return "inconclusive" if test.interval is None else test.verdict


def max_loss_outcome(result: Evidence) -> MaxLossOutcome | None:
    """Where the interval of the loss against all features lies, beside `max_loss`."""
    allowed = result.settings.get("max_loss")
    if allowed is None or not result.folds or result.chosen_size is not None:
        return None
    interval = result.tests["all_features"].interval
    if interval is None:
        return "unproven"
    low, high = interval
    return "held" if low >= -allowed else "broken" if high < -allowed else "unproven"


def verdict(result: Evidence) -> str:
    """The outcome, the figures behind it, and whatever a reader must know to trust them."""
    word = outcome(result)
    sentences = [_HEADLINES[word]]
    if word == "none selected":
        sentences.append(_of_empty_selection(result))
    elif word == "not tested":
        size = _size(result)
        sentences.append(f"Selected {size}. No outer fold was scored, so there is no figure for unseen rows.")
    else:
        sentences += [_figures(result, word), _at_delivered_size(result), _chance(result, word)]
        sentences += [_of_full_selection(result) if word == "all kept" else "", _promise(result)]
    return " ".join(filter(None, [*sentences, _leaks(result), _choice_of_size(result)]))


def _against_chance(result: Evidence) -> tuple[str, Significance]:
    """The key of the score that stands for chance, and the selection's test against it."""
    further = [fold.further_scores for fold in result.folds]
    if all("adjusted" in scores for scores in further) and _constant_misleads(result):
        return "adjusted_constant", result.compare("adjusted", "adjusted_constant")
    if all(isfinite(scores.get("shuffled", float("nan"))) for scores in further):
        test = result.compare("tuned", "shuffled")
        if test.difference < result.tests["constant"].difference:
            return "shuffled", test
    return "constant", result.tests["constant"]


def _constant_misleads(result: Evidence) -> bool:
    """Outliers and drift can feign a lead over the constant guess, as well as hide one."""
    test = result.tests["constant"]
    if (result.design and result.design.has_outliers) or test.verdict != "better":
        return True
    # Any trend line beats a stale mean of a random walk. A true one also finds each period's own level.
    own_level = fmean(fold.further_scores["adjusted_constant"] for fold in result.folds)
    return test.difference < _SHARE_OF_DRIFT * (own_level - result.scores["constant"])


def _ranking(result: Evidence) -> Significance | None:
    """The test of a classifier's ROC AUC against a half, if it passes at a stricter level."""
    if not all("auc" in fold.further_scores for fold in result.folds):
        return None
    areas = [fold.further_scores["auc"] for fold in result.folds]
    replicates = [fold.replicates["auc"] for fold in result.folds]
    test = corrected_t_test(areas, [0.5] * len(areas), result.test_train_ratio, replicates=replicates)
    return test if test.difference > 0 and test.p_value < _LEVEL_OF_RANKING else None


def _size(result: Evidence) -> str:
    return f"{result.n_selected:,} of {counted(len(result.feature_names), 'column')}"


def _score_name(result: Evidence) -> str:
    is_about_one = result.positive_class is not None and Score(result.scoring).is_about_one_class
    return result.scoring + (f" for the class {result.positive_class!r}" if is_about_one else "")


def _fold_sizes(result: Evidence) -> str | None:
    """The sizes of the folds' selections, unless they all have the delivered size."""
    sizes = result.fold_masks.sum(axis=1)
    if (sizes == result.n_selected).all():
        return None
    most = counted(int(sizes.max()), "column")
    return most if sizes.min() == sizes.max() else f"{sizes.min():,} to {most}"


def _figures(result: Evidence, word: Outcome) -> str:
    """The headline score, in one sentence with the size of the selections that earned it."""
    scores = result.scores
    sizes = _fold_sizes(result)
    subject = f"With {_size(result)}" if sizes is None else f"With the {sizes} that the outer folds chose"
    figures = f"{subject}, {_score_name(result)} on unseen rows is {number(scores['tuned'])}"
    if word != "no evidence" and (interval := result.test_interval):
        figures += f" (95% interval {number(interval[0])} to {number(interval[1])})"
    if result.fold_masks.all():
        return f"{figures}."
    figures += f", against {number(scores['all_features'])} with all"
    if word == "no evidence":
        return f"{figures} and {number(scores['constant'])} for a constant guess."
    return figures + _difference(result)


def _difference(result: Evidence) -> str:
    test = result.tests["all_features"]
    if test.interval is None:
        return ". One fold cannot show how much of that is chance."
    low, high = test.interval
    if test.verdict == "no difference":
        return ", and the same on every fold."
    if test.verdict == "inconclusive":
        worse = amounts(result.scoring, abs(low))
        return f": no more than {worse} worse, and no more than {amounts(result.scoring, high)} better."
    return f": {test.verdict} by {amounts(result.scoring, *sorted((abs(low), abs(high))))}."


def _at_delivered_size(result: Evidence) -> str:
    if _fold_sizes(result) is None:
        return ""
    curve = result.size_curve
    scores = curve.loc[curve["n_features"] == result.n_selected, "test_score"].dropna()
    sentence = f"The selection on all rows has {_size(result)}"
    if scores.empty or result.chosen_size is not None:
        return f"{sentence}."
    return f"{sentence}, and at that size the folds score {number(scores.iloc[0])}."


def _chance(result: Evidence, word: Outcome) -> str:
    chance, test = _against_chance(result)
    if test.interval is None:
        return ""
    lead = amounts(result.scoring, test.difference, signed=True)
    interval = amounts(result.scoring, *test.interval, signed=True)
    sentence = f"the lead over {_CHANCE[chance]} is {lead} (95% interval {interval})."
    if chance == "adjusted_constant" and result.design:
        causes = {"outliers": result.design.has_outliers, "drift": result.design.is_in_time_order}
        named = " and ".join(cause for cause, is_present in causes.items() if is_present)
        return f"With the target's {named} set aside, {sentence}"
    if test.verdict != "better" and (ranking := _ranking(result)):
        area = number(0.5 + ranking.difference)
        return (
            f"The columns do rank the classes, with a ROC AUC of {area}, but by {result.scoring} {sentence}"
        )
    if test.verdict != "better":
        return sentence[0].upper() + sentence[1:]
    if result.scoring == "r2" and result.scores["tuned"] < 0:
        return "That beats a constant guess, but an R² below 0 means that it misses the level of new rows."
    return ""


def _of_full_selection(result: Evidence) -> str:
    """Why every column was kept, and what to try."""
    curve = result.size_curve
    smaller = curve[curve["n_features"] < result.n_selected]
    if result.n_selected == 1:
        return "There is only one column to select from."
    if smaller.empty:
        return "keep, min_features or feature_groups allow no smaller subset: try loosening them."
    has_promise = result.settings.get("max_loss") is not None
    why = "within max_loss" if has_promise else "as good"
    sentence = f"The search could not show any smaller subset to be {why}."
    options = f"{'a larger max_loss' if has_promise else 'max_loss'} or max_features"
    scored = smaller.dropna(subset="test_score")
    if scored.empty:
        return f"{sentence} To trade some score for fewer columns, try {options}."
    half = scored.loc[(scored["n_features"] - result.n_selected / 2).abs().idxmin()]
    size = int(half["n_features"])
    return (
        f"{sentence} With {counted(size, 'column')} the folds score {number(half['test_score'])}: "
        f"to trade some score for fewer columns, try at_size({size}), {options}."
    )


def _of_empty_selection(result: Evidence) -> str:
    rate = result.settings.get("fdr")
    sentence = "None" if rate is None else f"At a false discovery rate of {rate:g}, none"
    sentence += f" of the {counted(len(result.feature_names), 'column')} could be told from noise."
    if not result.folds:
        return sentence
    test = result.compare("all_features", "constant")
    return (
        f"{sentence} On unseen rows, {_score_name(result)} is {number(result.scores['constant'])} for a "
        f"constant guess and {number(result.scores['all_features'])} with all columns"
        + (", so together they do predict the target." if test.verdict == "better" else ".")
    )


def _promise(result: Evidence) -> str:
    if (word := max_loss_outcome(result)) is None:
        return ""
    allowed = result.settings["max_loss"]
    test = result.tests["all_features"]
    promise = f"The promise of max_loss={allowed:g}"
    if test.interval is None:
        return f"{promise} cannot be checked on one fold."
    least, most = (amounts(result.scoring, max(-end, 0.0)) for end in reversed(test.interval))
    if word == "held":
        return f"{promise} held: the loss is at most {most}."
    if word == "broken":
        return f"{promise} was broken: the loss is at least {least}."
    if -test.difference <= allowed:
        return f"{promise} held on average, but is not proven: the loss could be up to {most}."
    loss = amounts(result.scoring, -test.difference)
    return f"{promise} was missed on average, with a loss of {loss}, but that could be chance."


def _leaks(result: Evidence) -> str:
    """A leak that was not selected still flatters the score of all features, so it is named too."""
    if not result.likely_leaks:
        return ""
    names = list(result.likely_leaks)
    named = "; ".join(f"{name!r} {result.likely_leaks[name]}" for name in names[:_MOST_LEAKS])
    rest = f"; so too {listed(names[_MOST_LEAKS:], _MOST_LEAKS)}" if len(names) > _MOST_LEAKS else ""
    return (
        f"Likely leak: {named}{rest}. Unless that is known before the outcome, these scores will not hold: "
        "drop it and run again."
    )


def _choice_of_size(result: Evidence) -> str:
    if result.chosen_size is None or not result.folds:
        return ""
    return (
        "This size was taken from the size curve. If it was picked for its score there, expect a little less "
        "on new rows."
    )
