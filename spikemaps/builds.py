"""Compiled code, kept in the user's cache so that of many processes only the first builds it."""

import hashlib
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs

from spikemaps.errors import InputError


def cache_folder() -> Path:
    return Path(os.environ.get("SPIKEMAPS_CACHE") or platformdirs.user_cache_dir("spikemaps"))


@contextmanager
def cache_entry(name: str) -> Iterator[Path]:
    """A path in the cache, which no other process touches meanwhile."""
    root = cache_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(root / f"{name}.lock"):
            yield root.absolute() / name
    except OSError as error:
        raise InputError(
            f"Cannot keep compiled code in {root}: {error.strerror or error}. Set SPIKEMAPS_CACHE"
            " to a writable folder."
        ) from error


def require_compiler(backend: str, *other_tools: str) -> None:
    if platform.system() == "Windows":  # where Brian2 writes projects for Microsoft's compiler
        raise InputError(
            f"The {backend} back end needs Linux or macOS. On Windows, use --backend fused, or run"
            " it under WSL."
        )
    remedy = "xcode-select --install" if _is_macos() else "build-essential on Debian"
    for tool in (_compiler().split()[0], "make", *other_tools):
        if shutil.which(tool) is None:
            raise InputError(
                f"The {backend} back end needs a C++ compiler and make, and {tool} is not on the"
                f" PATH. Install them ({remedy}), or use --backend fused."
            )


def project_digest(sources: Path, hardware: str = "", ignored: tuple[str, ...] = ()) -> str:
    """A name for what a C++ project builds to here, whatever its folder.

    Files whose names end in one of `ignored` do not count.
    """
    digest = hashlib.sha256(f"{platform.platform()} {_compiler()} {hardware}".encode())
    for path in sorted(filter(Path.is_file, sources.rglob("*"))):
        if not path.name.endswith(ignored):
            digest.update(path.read_bytes().replace(bytes(sources), b""))
    return digest.hexdigest()[:20]


def keep(sources: Path, patterns: tuple[str, ...], place: Path) -> None:
    """Copy the files that match `patterns` to the new folder `place`, all or none."""
    staged = place.with_suffix(".partial")
    for file in (file for pattern in patterns for file in sources.glob(pattern)):
        copy = staged / file.relative_to(sources)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    staged.rename(place)


@contextmanager
def new_project(out: Path) -> Iterator[None]:
    """For writing generated sources to a user's folder, which must be new or empty."""
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not an empty folder. Remove it, or choose another.")
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error}. Choose another folder.") from None


def _compiler() -> str:
    """The one that Brian2's makefile calls, which leaves the choice to make."""
    return os.environ.get("CXX") or ("c++" if _is_macos() else "g++")


def _is_macos() -> bool:
    return platform.system() == "Darwin"
