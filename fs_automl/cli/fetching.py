"""The command that gets the papers' data sets."""

from typing import Any

import click

from fs_automl.cli import values


@click.command()
@click.argument("paper", required=False)
@click.option("--output", "folder", metavar="FOLDER", help="Where to keep the sets. [the user's cache]")
@click.option("--datasets", type=values.names, metavar="A,B", help="Only these sets.")
@click.option("--mirror", metavar="URL", help="A server to use in place of GitHub's raw files.")
def fetch(**options: Any) -> None:
    """Download, prepare and check the papers' data sets.

    PAPER limits this to the sets of hs-ssa, abba, lrgoa, iwccsca or izoa.
    """
    from fs_automl.api.fetch import fetch_datasets

    folder = fetch_datasets(**{name: value for name, value in options.items() if value})
    click.echo(f"The data sets are in {folder}")
