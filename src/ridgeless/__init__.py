"""High-complexity return prediction: ridge regression on random features, out of sample."""

import lazy_loader

__version__ = "1.0.0"

# `__init__.pyi` lists the public names. Each is loaded on first use, so that `ridgeless --help`
# does not wait for pandas and Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
