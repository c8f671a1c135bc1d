"""How a file is written, as far as the user says so."""

from dataclasses import dataclass
from os import PathLike

from fs_automl.checks import check_choice

Location = str | PathLike[str]


@dataclass(frozen=True)
class Dialect:
    """The options that readers take. `load_dataset` describes them, and None is told from the file."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    transpose: bool | None = None
    zero_based: bool | None = None
    row_names: Location | None = None
    column_names: Location | None = None

    def __post_init__(self) -> None:
        for switch in ("header", "transpose", "zero_based"):
            check_choice(switch, getattr(self, switch), (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"separator must be one character, not {self.separator!r}.")
