"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Workers = Annotated[int | None, Option(help="Processes.  [default: one for each core]")]
Preset = Annotated[str | None, Option(metavar="default|poster|chen2022")]
Config = Annotated[Path | None, Option(help="A TOML file of settings; options win over it.")]
Backend = Annotated[str | None, Option(metavar="fused|brian|genn|genn-cpu|cuda")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Evaluate on this Dask cluster.")]
