"""Other accounts of cortical maps and of the manifolds they tile, as scikit-learn estimators."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
