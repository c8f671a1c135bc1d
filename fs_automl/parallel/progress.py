"""Progress on standard error: a bar where a line can be redrawn, and a few whole lines in a log file."""

import sys
import time
from typing import Any

from tqdm import auto, std

_SECONDS_BETWEEN_LINES = 30


def progress_bar(shown: bool, **options: Any) -> std.tqdm:
    """Open a progress bar that suits where standard error goes.

    Parameters
    ----------
    shown : bool
        With False, the bar counts in silence.
    **options
        Those of `tqdm`, such as `total` and `desc`.
    """
    can_redraw = sys.stderr is None or sys.stderr.isatty() or "ipykernel" in sys.modules
    if can_redraw or not shown:
        return auto.tqdm(disable=not shown, **options)
    return _LoggedProgress(**options)


class _LoggedProgress(std.tqdm):
    """A file keeps every redrawn fragment, so this writes whole lines, and seldom."""

    _next_line = 0.0

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        # tqdm passes an empty message to erase the bar.
        if msg is None and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(self, file=sys.stderr, flush=True)
        return False

    def close(self) -> None:
        # tqdm would end the bar with a carriage return or an empty line.
        self.leave = False
        super().close()
