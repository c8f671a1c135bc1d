"""What a command says on standard error."""

import click

from fs_automl.redaction import without_passwords


def note(message: str) -> None:
    """Say something that does not stop the command."""
    click.echo(f"note: {without_passwords(message)}", err=True)
