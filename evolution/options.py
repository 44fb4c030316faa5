"""The options that several commands share, apart from their settings."""

from typing import Annotated

from typer import Option

Workers = Annotated[
    int | None, Option(help="How many processes to use.  [default: one for each core]")
]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="The address of a Dask scheduler, whose workers then do the simulations.",
    ),
]
