"""`stimuli` and `analysis` are common names, so something else may be found in their place."""

import sys
from importlib.util import find_spec
from pathlib import Path


def refuse_shadow(package: str) -> None:
    """Stop with the remedy if importing `package` would not give ours."""
    spec, ours = find_spec(package), Path(__file__).resolve().parent.with_name(package)
    found = Path(spec.origin).resolve() if spec and spec.origin else None
    if found is None or found.parent != ours:
        message = (
            f"Error: {found} shadows the {package} package of spikemaps. Rename it, work in another"
            " folder, or install spikemaps in an environment of its own."
        )
        is_command = sys.argv[:1] == ["-m"] or sys.argv[0].startswith(str(ours.parent))
        raise SystemExit(message) if is_command else ImportError(message)
