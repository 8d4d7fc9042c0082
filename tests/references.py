"""When another library can be trusted for the expected values."""

import pytest


def require_mended_scikit_learn():
    """Before 1.9, its trees mishandle missing values in places, and weights in medians."""
    pytest.importorskip("sklearn", minversion="1.9")
