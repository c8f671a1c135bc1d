"""The options, under the API's names. One that is not given is not passed on, so the API's default holds."""

from collections.abc import Callable
from typing import Any

import click

from fs_automl.cli import values

_GIVEN = "fs_automl.given"


def _option(name: str, kind: Any, metavar: str, help: str, *aliases: str) -> click.Parameter:
    """Every option takes a value, since `mlflow run` appends `--name value`. An empty one is as none."""

    def remember(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> None:
        """A repeated list or mapping adds up. Otherwise the last value holds."""
        known = ctx.meta.setdefault(_GIVEN, {})
        for text in filter(None, texts):
            value = click.types.convert_type(kind)(text, option, ctx)
            before = known.get(name)
            if isinstance(before, list | dict):
                value = before + value if isinstance(before, list) else before | value
            known[name] = value

    flags = [f"--{name.replace('_', '-')}", *aliases, name]
    return click.Option(
        flags, metavar=metavar, help=help, multiple=True, expose_value=False, callback=remember
    )


def given(*groups: list[click.Parameter]) -> dict[str, Any]:
    """The values of these groups' options, for those that the user gave."""
    known = click.get_current_context().meta.get(_GIVEN, {})
    return {option.name: known[option.name] for group in groups for option in group if option.name in known}


def _switch(name: str, help: str) -> list[click.Parameter]:
    def turn_off(ctx: click.Context, _: click.Parameter, off: bool) -> None:
        if off:
            ctx.meta.setdefault(_GIVEN, {})[name] = False

    flag = f"--no-{name.replace('_', '-')}"
    return [
        _option(name, bool, "BOOL", f"{help} {flag} is short for false."),
        click.Option([flag], is_flag=True, hidden=True, expose_value=False, callback=turn_off),
    ]


def _group(*rows: tuple[Any, ...]) -> list[click.Parameter]:
    return [_option(*row) for row in rows]


FILE = _group(
    ("header", bool, "BOOL", "Whether the first row holds names. By default, told from the file."),
    ("separator", values.character, "CHARACTER", "Between cells, or tab or space. By default, likewise."),
    ("decimal", str, ".|,", "The decimal mark. By default, likewise."),
    ("encoding", str, "NAME", "Of a text file. [utf-8]"),
    ("sheet", str, "NAME", "Of a workbook. [the largest]"),
    (
        "labels",
        str,
        "FILE",
        "A sample sheet that holds the target. It is joined to the table by sample name.",
    ),
    ("covariates", values.names, "A,B", "Columns of the sample sheet to select among, beside the table's."),
    ("sample_column", str, "COLUMN", "The sample sheet's column of names. By default, told from the table."),
    ("unmatched", values.word, "error|drop", "What to do with samples that the sample sheet lacks. [error]"),
    ("transpose", bool, "BOOL", "Whether features are in rows. By default, told from the sample sheet."),
    ("row_names", str, "FILE", "Names a Matrix Market file's rows. By default, found beside it."),
    ("column_names", str, "FILE", "Names its columns."),
    ("zero_based", bool, "BOOL", "Name svmlight columns x0, x1, ... from the index 0, or from 1 if false."),
)
DATA = _group(
    ("data", str, "SOURCE", "A file, a bundled set's name or openml:ID. May stand first, without --data."),
)
COLUMNS = _group(
    ("target", str, "COLUMN", "The column to predict, by name or 0-based position; -1 is the last."),
    ("drop", values.names, "A,B", "Columns to leave out."),
    ("groups", str, "COLUMN", "Rows that share its value stay on one side of every split."),
    ("order_by", str, "COLUMN", "A date or number. Every split tests on later rows than it trains on."),
    ("sample_weight", str, "COLUMN", "Each row's weight."),
)
CONSTRAINTS = _group(
    ("min_features", int, "N", "Select at least this many columns."),
    ("max_features", int, "N", "Select at most this many columns."),
    ("max_loss", float, "X", "Select the fewest columns whose score is within this much of all columns'."),
    ("fdr", float, "X", "Select only what clears this false discovery rate, which may be nothing."),
    ("keep", values.names, "A,B", "Columns that are always selected, even if they look like identifiers."),
    ("feature_groups", values.name_groups, "A,B;C,D", "Columns that enter and leave together."),
    ("costs", values.settings, "A=2,B=0.5", "What columns cost. Others cost 1."),
)
MODEL = _group(
    ("estimator", str, "NAME", "knn, svm, linear, forest or boosting, or auto to choose the family."),
    ("estimator_params", values.settings, "A=1,B=2", "Pin parameters of the estimator."),
    ("task", values.word, "NAME", "classification or regression. By default, told from the target."),
    ("scoring", str, "NAME", "Any of scikit-learn's scorers. [accuracy, balanced_accuracy or r2]"),
    ("pos_label", str, "LABEL", "The class that a two-class score is about. [1 or true, or else the rarer]"),
    ("cv", values.splitter, "KIND", "5, 5x3, time[:FOLDS[:GAP]] or loo. [5, split as dependent rows need]"),
    ("n_neighbors", int, "K", "KNN's k. Giving it pins it."),
    ("weights", values.word, "NAME", "KNN's votes: uniform or distance."),
    ("scale", values.word, "NAME", "auto, robust, minmax, or none to use the values as given. [auto]"),
)
SEARCH = _group(
    ("alpha", float, "X", "The weight of the error in the fitness; the rest is size. Giving it pins it."),
    ("population", int, "N", "Candidates in each iteration."),
    ("max_evaluations", int, "N", "Subsets that one search may propose."),
    ("time_limit", float, "SECONDS", "Stop in about this time, with the best so far."),
    ("patience", int, "N", "Stop a search after this many iterations without a gain."),
    ("guide", bool, "BOOL", "Search on a smoother score. By default, as the algorithm has it."),
    ("consensus", bool, "BOOL", "Pool many good subsets. By default, as the algorithm has it."),
    ("max_rows", int, "N", "Search on a sample of this many rows."),
    ("max_columns", int, "N", "Search among this many screened columns."),
)
ITERATIONS = _group(("iterations", int, "N", "Iterations of one search."))
ALGORITHM = _group(
    ("algo", values.names, "NAME", "See `fs-automl algorithms`. tune chooses among several. [auto]"),
    ("algo_params", values.settings, "A=1,B=2", "Pin parameters of the algorithm."),
)
TRIALS = _group(
    ("n_trials", int, "N", "Trials of each Optuna study. [tune: up to 20, compare: 0]"),
    ("outer_folds", int, "N", "Folds that score the whole procedure on unseen rows; 0 skips them. [5]"),
    ("objective", values.word, "NAME", "What tuning minimises: validation or fitness."),
)
TUNING = [
    *_group(
        ("space", values.space, "A=0:1,B=x|y", "Ranges, choices or single values to tune within."),
        ("validation_splits", int, "N", "Held-out splits that score each trial. [3]"),
        ("size_penalty", float, "X", "Added to a trial's loss for selecting every column. [0.01]"),
        ("proxy", bool, "BOOL", "With another estimator, whether trials search on the compiled KNN."),
        ("max_trial_rows", int, "N", "Trials search on a sample of this many rows."),
        ("study_name", str, "NAME", "The study's name in the storage."),
        ("register_as", str, "NAME", "Register the model under this name."),
    ),
    _option(
        "storage",
        str,
        "PATH|URL",
        "Keep trials here; give it again to resume. Put a URL with a password in FS_AUTOML_STORAGE.",
    ),
    *_switch("log_model", "Log the model. By default, unless it holds rows and the store is remote."),
]
COMPARISON = _group(
    ("algos", values.names, "A,B", "The algorithms. [the five papers']", "--algo"),
    ("data", values.names, "A,B", "Files, folders or names of data sets."),
    ("dimensions", int, "N", "Of the functions. [30]"),
    ("equal", values.word, "NAME", "The budget that all share: evaluations or iterations. [evaluations]"),
    ("reference", str, "NAME", "The algorithm that the others are tested against."),
)
REPETITION = _group(
    ("functions", values.names, "f1,f9-shifted", "Benchmark functions to minimise, or all."),
    ("runs", int, "N", "Runs of each algorithm on each problem."),
    ("output", str, "FOLDER", "For tables, plots and finished runs. Give it again to resume."),
)
PAPER = _group(
    ("paper", str, "NAME", "hs-ssa, abba, lrgoa, iwccsca or izoa. May stand first, without --paper."),
    ("folder", str, "FOLDER", "Holds the paper's data sets. [the cache that fetch fills]", "--data"),
    ("experiments", values.names, "A,B", "Only these of its experiments."),
    ("datasets", values.names, "A,B", "Only these of its data sets."),
    ("view", values.word, "NAME", "Only published (as the paper scores it) or fair (on unseen rows)."),
    ("target", str, "COLUMN", "The label's column in every file. [-1]"),
)
WORK = [
    *_group(
        ("random_state", int, "N", "Fixes the result. [0]", "--seed"),
        ("n_jobs", int, "N", "Cores to use; -1 is all. [-1]"),
    ),
    *_switch("progress", "Show a progress bar."),
]
STUDY = [
    *_group(
        ("scheduler", str, "ADDRESS", "Of a Dask cluster to work on, such as tcp://127.0.0.1:8786."),
        ("experiment", str, "NAME", "MLflow's experiment."),
        ("run_name", str, "NAME", "MLflow's name for the run."),
    ),
    *_switch("track", "Record the run in MLflow."),
]
LOGGING = [
    option
    for option in (*TUNING, *STUDY)
    if option.name in ("experiment", "run_name", "log_model", "no_log_model", "register_as")
]
SELECTION = _group(
    ("output", str, "FILE", "A .csv, .tsv, .parquet or .xlsx file. [DATA's name with -selected.csv]", "-o"),
    ("run_id", str, "ID", "Apply the selection of this MLflow run, and do not search."),
)


def taking(*groups: list[click.Parameter]) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        command.params.extend(option for group in groups for option in group)
        return command

    return add
