"""Learn one readable decision tree from a raw table, and see why.

Public names load on first use, so importing the package costs almost nothing. `__init__.pyi`
lists them, for `lazy_loader` and for type checkers alike.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
