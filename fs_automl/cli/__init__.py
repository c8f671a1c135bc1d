"""The `fs-automl` command. Libraries load inside the commands, so that `--help` is instant."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from fs_automl.cli.commands import command_line
from fs_automl.cli.messages import note
from fs_automl.redaction import without_passwords
from fs_automl.tracking.signals import stopping_gracefully

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. What the user can mend ends in one line, and anything else in a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name that the terminal cannot show must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # At exit, Python would otherwise spend most of a second collecting the libraries' objects.
    atexit.register(gc.freeze)
    with warnings.catch_warnings(), stopping_gracefully():
        warnings.showwarning = _show_warning
        try:
            sys.exit(command_line.main(arguments, "fs-automl", standalone_mode=False) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(BAD_INPUT)
        except click.ClickException as error:
            _leave(f"error: {error.format_message()}", BAD_INPUT)
        except (ValueError, OSError, ImportError, MemoryError) as error:
            _leave(f"error: {str(error) or type(error).__name__}", BAD_INPUT)
        except click.Abort as error:
            _leave(" ".join(["Interrupted.", *getattr(error.__cause__, "__notes__", ())]), INTERRUPTED)


def _leave(message: str, status: int) -> NoReturn:
    click.echo(without_passwords(" ".join(message.splitlines())), err=True)
    sys.exit(status)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(str(message))
