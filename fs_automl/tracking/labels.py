"""Users' names as labels in plots: short, distinct, and in a font that has their characters."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import accumulate, takewhile

from matplotlib import font_manager
from matplotlib.text import Text

_GAP = "…"
_MOST_DIFFERENCES = 3
_REGULAR_WEIGHT = 400


def literal(text: object, width: int = 32) -> str:
    """A user's text as a label: on one line, shortened, and never read as mathtext."""
    return labels([text], width)[0]


def labels(names: Iterable[object], width: int = 32) -> list[str]:
    """Shorten names to `width`, so that names that differ get labels that differ.

    A wide character, such as a Chinese one, counts twice.
    """
    texts = list(map(str, names))
    lines = ["".join(map(_drawable, " ".join(text.split()))) for text in texts]
    shown = [_ends(line, width) for line in lines]
    for _ in range(_MOST_DIFFERENCES):
        for group in _alike(shown, texts):
            start = _shared_length([lines[index] for index in group])
            for index in group:
                shown[index] = _around(lines[index], start, width)
    for group in _alike(shown, texts):
        for number, index in enumerate(group, 1):
            shown[index] += f" ({number})"
    return [label.replace("$", r"\$") for label in shown]


def add_fonts(text: Text) -> None:
    """Add the installed fonts that have the characters which matplotlib's own font lacks."""
    families = [_family_with(character) for character in text.get_text() if not _is_in_own_font(character)]
    text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(filter(None, families))])


def _drawable(character: str) -> str:
    """A character that no font has is spelled by its code, where it would be drawn as a box."""
    return character if _is_in_own_font(character) or _family_with(character) else f"[{ord(character):X}]"


def _alike(shown: list[str], names: list[str]) -> list[list[int]]:
    """The groups of positions at which different names have one label."""
    groups = defaultdict(list)
    for index, label in enumerate(shown):
        groups[label].append(index)
    return [group for group in groups.values() if len({names[index] for index in group}) > 1]


def _shared_length(lines: list[str]) -> int:
    """The length of the beginning that all lines have."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*lines, strict=False))))


def _ends(line: str, width: int) -> str:
    if _head(line, width) == line:
        return line
    return _head(line, width // 2) + _GAP + _tail(line, (width - 1) // 2)


def _around(line: str, position: int, width: int) -> str:
    """The line's beginning, and the part around a position."""
    if _head(line, width) == line:
        return line
    beginning = _head(line[:position], width // 3)
    before = _tail(line[len(beginning) : position], width // 6)
    gap = _GAP if len(beginning) + len(before) < position else ""
    return beginning + gap + before + _ends(line[position:], width // 2)


def _head(line: str, width: int) -> str:
    widths = (2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line[: width + 1])
    return line[: sum(total <= width for total in accumulate(widths))]


def _tail(line: str, width: int) -> str:
    return _head(line[::-1], width)[::-1]


@cache
def _is_in_own_font(character: str) -> bool:
    return character == "\n" or _has(font_manager.findfont(font_manager.FontProperties()), character)


@cache
def _family_with(character: str) -> str | None:
    return next((family for family, path in _installed_fonts() if _has(path, character)), None)


def _has(font_path: str, character: str) -> bool:
    return bool(font_manager.get_font(font_path).get_char_index(ord(character)))


@cache
def _installed_fonts() -> list[tuple[str, str]]:
    """Each family with the file of its regular face. Plain sans-serif fonts come first."""
    manager = font_manager.fontManager
    installed = set(font_manager.findSystemFonts())
    # matplotlib keeps its list of fonts on disk, and misses those that were installed after it made that.
    for path in installed - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # matplotlib's own fonts are left out, since one of them has a box for every character.
    fonts = {
        font.name: font.fname
        for font in manager.ttflist
        if font.fname in installed and font.style == "normal" and font.weight == _REGULAR_WEIGHT
    }
    return sorted(fonts.items(), key=lambda font: ("Sans" not in font[0], "Mono" in font[0], font[0]))
