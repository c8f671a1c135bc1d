"""Tables for people to read, in Markdown and LaTeX. Names stay text in both."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fs_automl.comparison.measures import ALL_FEATURES, MEASURES
from fs_automl.comparison.papers.reproduction import Reproduction
from fs_automl.comparison.result import Comparison, cut_sentences
from fs_automl.tracking.exports import as_markdown

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # A row that starts with one of these would hand it to the line break before it.
    | {sign: f"{{{sign}}}" for sign in "[*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclass(frozen=True)
class Sheet:
    """A table of text. Its `caption` says what a reader must know, and travels with it in every format."""

    title: str
    header: list[str]
    rows: list[list[str]]
    bold: set[tuple[int, int]] = field(default_factory=set)
    """Cells, by row and column."""
    caption: str = ""

    @classmethod
    def of(cls, title: str, table: pd.DataFrame) -> "Sheet":
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        return cls(title, list(map(str, table.columns)), rows)

    def markdown(self) -> str:
        header, *rows = self._lines(as_markdown, "**{}**")
        lines = [header, ["---"] * len(header), *rows]
        heading = ". ".join(filter(None, (self.title, self.caption)))
        return f"{as_markdown(heading)}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def latex(self) -> str:
        """A `tabular` for the booktabs package."""
        lines = self._lines(lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
        header, *rows = (" & ".join(line) + r" \\" for line in lines)
        start = rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        caption = [rf"\par{{\footnotesize {self.caption.translate(_LATEX)}}}"] if self.caption else []
        return "\n".join([f"% {self.title}", start, *body, r"\end{tabular}", *caption, ""])

    def _lines(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [
                (bold if (row, column) in self.bold else "{}").format(escape(" ".join(text.split())))
                for column, text in enumerate(cells)
            ]
            for row, cells in enumerate([self.header, *self.rows], -1)
        ]


def sheets_of(comparison: Comparison) -> dict[str, Sheet]:
    """By file name."""
    overview = Sheet.of("Means and mean ranks over the problems", comparison.brief_overview.reset_index())
    counts = Sheet.of(
        "Problems with a significant win, with neither, or with a loss", comparison.win_tie_loss
    )
    by_measure = {measure: _by_problem(comparison, measure) for measure in comparison.measures}
    return captioned({"overview": overview, **by_measure, "win_tie_loss": counts}, comparison)


def captioned(sheets: dict[str, Sheet], result: Comparison | Reproduction) -> dict[str, Sheet]:
    """The sheets, each with the result's cut and caveats."""
    caption = " ".join([*cut_sentences(result.cut), *result.caveats])
    return {name: replace(sheet, caption=caption) for name, sheet in sheets.items()}


def _by_problem(comparison: Comparison, measure: str) -> Sheet:
    means = comparison.table(measure)
    spreads = comparison.table(measure, "std")
    spec = MEASURES[measure]
    rows = [
        [problem] + [_with_spread(*pair, spec.digits) for pair in zip(mean, spread, strict=True)]
        for problem, mean, spread in zip(means.index, means.to_numpy(), spreads.to_numpy(), strict=True)
    ]
    contenders = means if spec.tested else means.drop(columns=ALL_FEATURES, errors="ignore")
    best = contenders.max(axis=1) if spec.higher_is_better else contenders.min(axis=1)
    is_best = np.isclose(means, best.to_numpy()[:, None], rtol=1e-9, atol=0) & (measure != "n_evaluations")
    bold = {(row, column + 1) for row, column in np.argwhere(is_best).tolist()}
    return Sheet(f"{spec.title}: mean ± standard deviation", ["problem", *means.columns], rows, bold)


def _with_spread(mean: float, spread: float, digits: int) -> str:
    return f"{mean:.{digits}g}" + ("" if np.isnan(spread) else f" ± {spread:.2g}")


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if np.isnan(value) else f"{value:.0f}" if 1e3 <= value < 1e7 else f"{value:.4g}"
