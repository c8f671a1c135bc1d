"""Names of rows and columns: making them distinct, and listing them in messages."""

from collections import Counter
from collections.abc import Iterable, Sequence

UNNAMED = "Unnamed: "
"""As in pandas, a column with no name is called this, followed by its position."""
_MOST_LISTED = 20


def distinct(names: Sequence[str]) -> list[str]:
    """Name blanks and number repeats as pandas does, so that a model reads pandas' frames too."""
    taken = set(names)
    repeats = Counter[str]()
    result = []
    for position, name in enumerate(names):
        unique = name or f"{UNNAMED}{position}"
        while name and repeats[name] and unique in taken:
            unique = f"{name}.{repeats[name]}"
            repeats[name] += 1
        repeats[name] = repeats[name] or 1
        taken.add(unique)
        result.append(unique)
    return result


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if name and count > 1]


def numbered(count: int) -> list[str]:
    """The names of an array's columns."""
    return [f"x{position}" for position in range(count)]


def listed(names: Sequence[str]) -> str:
    """Quote the names for a message. Of many, the first and the last are shown."""
    if len(names) <= _MOST_LISTED:
        return ", ".join(map(repr, names))
    half = _MOST_LISTED // 2
    return f"{listed(names[:half])}, ..., {listed(names[-half:])} ({len(names):,} in all)"
