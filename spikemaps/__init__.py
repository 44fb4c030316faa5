"""Brian2 models of how visual cortex organises itself, and a compiler that runs them fast."""

import lazy_loader

from spikemaps.shadows import refuse_shadow

refuse_shadow("stimuli")

# Each name in __init__.pyi is imported on first use, so that `--help` waits for no large library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
