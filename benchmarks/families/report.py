"""Scores by table, and our wins and losses against each peer, as Markdown."""

import numpy as np
import pandas as pd

from benchmarks.families import protocol

OURS = "fs-automl"
TIE = 0.1
"""A table on which two selectors differ by fewer points than this counts as a tie."""


def collected(family, selectors, tables):
    """Every result of these selectors on these tables."""
    frames = {selector: protocol.results(family, selector) for selector in selectors}
    rows = pd.concat([frame.assign(selector=name) for name, frame in frames.items() if len(frame)])
    return rows[rows.table.isin(tables)]


def by_table(rows, field="score"):
    """The mean over folds and sizes, with a row for each table and a column for each selector."""
    return rows.pivot_table(field, "table", "selector")[rows.selector.unique()]


def summary(rows):
    """Each selector's means, and how far ours leads it. A selector that lacks a table is left out."""
    scores = by_table(rows).dropna(axis=1)
    is_small = rows.groupby("table")["rows"].first() < protocol.FEW_ROWS
    result = pd.DataFrame(
        {
            "All tables": scores.mean(),
            "Larger": scores[~is_small].mean(),
            "Small": scores[is_small].mean(),
            "CPU seconds": by_table(rows, "seconds")[scores.columns].mean(),
        }
    ).map("{:.2f}".format)
    if OURS in scores:
        leads = scores.drop(columns=OURS).rsub(scores[OURS], axis=0)
        result["Our lead ± standard error"] = leads.apply(
            lambda lead: f"{lead.mean():+.2f} ± {lead.sem():.2f}"
        )
        result["Wins / ties / losses"] = leads.apply(_wins_ties_losses)
    return result.fillna("")


def _wins_ties_losses(leads):
    return f"{np.sum(leads >= TIE)} / {np.sum(abs(leads) < TIE)} / {np.sum(leads <= -TIE)}"


def markdown(frame):
    lines = [[frame.index.name or "", *frame.columns], ["---"] * (frame.shape[1] + 1), *frame.itertuples()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def report(family, selectors, tables):
    rows = collected(family, selectors, tables)
    return markdown(by_table(rows).map("{:.2f}".format)) + "\n\n" + markdown(summary(rows))
