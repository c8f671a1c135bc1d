"""The generated parts of two pages. Each stands between the comments `<!-- NAME -->` and `<!-- end -->`."""

import re
from functools import cache
from pathlib import Path

from benchmarks.papers.stored import load
from fs_automl.comparison.papers.catalogue import PAPERS
from fs_automl.comparison.papers.claims import HOLDS, VERDICTS
from fs_automl.comparison.papers.protocol import VIEWS
from fs_automl.comparison.papers.verdicts import STANDARDS

PAGES = (Path(__file__).parents[2] / "docs" / "papers.md", Path(__file__).with_name("README.md"))
_PART = re.compile(r"(<!-- ([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_HEADINGS = [standard.heading.capitalize() for standard in STANDARDS.values()]


def rewritten():
    """The text of each page, with its generated parts written anew."""
    papers = [load(name) for name in PAPERS]
    parts = {"summary": summary(papers), "time": time(papers)}
    for verdicts in papers:
        parts[verdicts.paper] = claims(verdicts)
        parts[f"{verdicts.paper} means"] = means(verdicts)
    return {
        path: _PART.sub(lambda match: f"{match[1]}{parts[match[2]]}\n{match[3]}", path.read_text("utf-8"))
        for path in PAGES
    }


@cache
def findings_of(verdicts):
    """For each of the paper's claims, its finding by each standard."""
    return [[verdicts.finding(claim, name) for name in STANDARDS] for claim in PAPERS[verdicts.paper].claims]


def summary(papers):
    rows = []
    for verdicts in papers:
        row = [verdicts.paper.upper()]
        for findings in zip(*findings_of(verdicts), strict=True):
            found = [finding.verdict for finding in findings]
            row.append(" / ".join(str(found.count(verdict)) for verdict in VERDICTS))
        rows.append(row)
    return _table(["Claims that hold / fail / are not settled", *_HEADINGS], rows)


def claims(verdicts):
    paper = PAPERS[verdicts.paper]
    reasons = {}
    rows = []
    for claim, findings in zip(paper.claims, findings_of(verdicts), strict=True):
        bar = next((finding.bar for finding in findings if finding.bar), "")
        rows.append([claim.text, bar, *(_cell(finding, reasons) for finding in findings)])
    remarks = [verdicts.lead(standard) for standard in STANDARDS]
    if reasons:
        remarks.append(" ".join(f"({number}) {_sentence(reason)}" for reason, number in reasons.items()))
    remarks += [*paper.notes, verdicts.ours(*paper.experiments)]
    listed = "\n".join(f"- {remark}" for remark in remarks if remark)
    return f"{_table(['Claim', 'Wins needed', *_HEADINGS], rows)}\n\n{listed}"


def time(papers):
    """CPU time of the searches. That of a full view is each entry's mean time for all the protocol's runs."""
    rows = []
    for verdicts in papers:
        runs = verdicts.runs[verdicts.runs["experiment"] != "classifiers"]
        row = [verdicts.paper.upper()]
        row += [f"{runs.loc[runs['view'] == view, 'cpu_seconds'].sum() / 60:.1f}" for view in VIEWS]
        published = runs[runs["view"] == "published"]
        each = published.groupby(["experiment", "problem", "algorithm"])["cpu_seconds"].mean()
        experiments = PAPERS[verdicts.paper].experiments
        full = sum(
            experiments[name].runs * seconds for name, seconds in each.groupby("experiment").sum().items()
        )
        rows.append([*row, f"{full / 60:.1f}"])
    return _table(
        ["CPU minutes", "Published view, as run", "Fair view, as run", "Published view, in full"], rows
    )


def means(verdicts):
    """For each experiment and view, the mean of each entry on each problem where it has all its runs."""
    sections = []
    for (name, view), runs in verdicts.runs.groupby(["experiment", "view"]):
        experiment = PAPERS[verdicts.paper].experiments[name]
        measure = "fitness" if experiment.functions else "accuracy"
        complete = runs[runs.groupby(["problem", "algorithm"])["run"].transform("size") >= experiment.runs]
        if complete.empty:
            continue
        table = complete.pivot_table(measure, "problem", "algorithm").dropna(axis=1)
        table = table.loc[[problem for problem in experiment.problems if problem in table.index]]
        if experiment.functions:
            cells = table.map("{:.3g}".format)
            cells.loc["mean rank"] = table.rank(axis=1).mean().map("{:.2f}".format)
        else:
            table.loc["mean"] = table.mean()
            cells = table.map("{:.4f}".format)
        cut = verdicts.cut(name, view)
        heading = f"Mean {measure} in the experiment `{name}`, {view} view{f'. Cut: {cut}' if cut else ''}."
        sections.append(f"{heading}\n\n{_table(['', *cells.columns], cells.itertuples())}")
    return "\n\n".join([verdicts.ours(*PAPERS[verdicts.paper].experiments), *sections])


def _cell(finding, reasons):
    verdict = f"**{finding.verdict}**" if finding.verdict == HOLDS else finding.verdict
    if finding.reason:
        verdict += f" ({reasons.setdefault(finding.reason, len(reasons) + 1)})"
    return ": ".join(filter(None, (verdict, finding.figure)))


def _sentence(text):
    return f"{text[0].upper()}{text[1:]}."


def _table(header, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
