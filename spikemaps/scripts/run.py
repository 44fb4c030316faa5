"""Run a script as Python would, but with the fused device in the place of Brian2's own."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import brian2
from brian2.devices.device import all_devices

import spikemaps.device  # noqa: F401
from spikemaps.errors import InputError, UnsupportedModel
from spikemaps.scripts.standalone import StandaloneStandIn


def run_script(script: Path, arguments: list[str], threads: int | None = None) -> None:
    """Run `script` as ``__main__``. Its own exceptions show its own traceback, and exit with 1."""
    if not script.is_file():
        raise InputError(f"SCRIPT is {str(script)!r}, which is not a file. Give a script's path.")
    sys.argv = [str(script), *arguments]
    sys.path[0] = _take_over(str(script.resolve().parent), threads)
    try:
        runpy.run_path(str(script), run_name="__main__")
    except UnsupportedModel:
        raise
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(script):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


def _take_over(folder: str, threads: int | None) -> "_Inherited":
    """Put the fused device in the place of Brian2's own. Returns `folder`, for `sys.path`."""
    if not isinstance(all_devices["cpp_standalone"], StandaloneStandIn):
        all_devices["cpp_standalone"] = StandaloneStandIn(threads)
        all_devices["runtime"] = all_devices["fused"]
        brian2.set_device("fused", threads=threads)
    entry = _Inherited(folder)
    entry.threads = threads
    return entry


class _Inherited(str):
    """An entry of `sys.path` that brings the device to workers that are not forked.

    `multiprocessing` and joblib pickle the path for a new interpreter, which unpickles it before it
    imports the script. They offer no other hook that comes so early.
    """

    threads: int | None

    def __reduce__(self) -> Any:
        return _take_over, (str(self), self.threads)
