"""Numbers and names as they appear in sentences."""

from collections.abc import Hashable, Sequence

from fs_automl.metrics.limits import limits_of

_SMALL = 0.01
_LARGE = 1000


def number(score: float) -> str:
    """A score with three decimals, or with four digits if it is very small or large."""
    return f"{score:.3f}" if score == 0 or _SMALL <= abs(score) < _LARGE else f"{score:.4g}"


def amounts(scoring: str, *sizes: float, signed: bool = False) -> str:
    """One difference of a score, or a range. A share's are in points, and none is rounded to zero."""
    sign = "+" if signed else ""
    if limits_of(scoring) != (0, 1):
        return " to ".join(f"{size:{sign}{',.0f' if _LARGE <= abs(size) < 1e9 else '.3g'}}" for size in sizes)
    points = [round(100 * size, 9) + 0.0 for size in sizes]
    return (
        " to ".join(f"{size:{sign}{'.1g' if 0 < abs(size) < 0.1 else '.1f'}}" for size in points) + " points"
    )


def counted(count: int, noun: str) -> str:
    """Such as "1 column" or "1,200 columns"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(labels: Sequence[Hashable], most: int, quoted: bool = True) -> str:
    """The first few labels, with control characters escaped."""
    names = [
        str(label) if str(label).isprintable() and not quoted else repr(label) for label in labels[:most]
    ]
    return ", ".join(names) + (f" and {len(labels) - most:,} more" if len(labels) > most else "")
