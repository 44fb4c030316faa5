"""The evolutionary search for STDP-H parameters: `evolve`, and `Result` to use what it found."""

import lazy_loader

import spikemaps  # noqa: F401 (it explains a shadowed `stimuli`)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
