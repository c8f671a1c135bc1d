"""What a command says on standard error."""

import click

from fs_automl.redaction import without_passwords


def note(message: str) -> None:
    """Say something that does not stop the command."""
    click.echo(f"note: {without_passwords(message)}", err=True)


def check_recorded(saved_to: object) -> None:
    """End with an error if a result had to be saved to a file, because the store did not take all of it."""
    if saved_to:
        raise ConnectionError(f"The run is not fully recorded. Later, run: fs-automl log {saved_to}")
