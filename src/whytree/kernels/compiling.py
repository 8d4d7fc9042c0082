"""How plain functions become machine code, and when they need not.

A `@kernel` is called from Python and releases the GIL. A `@routine` is called from kernels. Neither
allocates: callers pass in every array, which lets us compile without reference counting, whose
atomic operations would cost more than a small node's whole scan.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

TINY_CELLS = 3_000
"""Up to this many cells, interpreting a job is quicker than compiling for it."""
LOAD_SECONDS, COMPILE_SECONDS = 0.3, 5.0
"""Interpreting stops once it has taken as long as loading, or compiling, would have."""

compile_listeners: list[Callable[[bool], None]] = []
"""Told before a kernel is compiled, and whether it will be cached, so a pause can be explained."""

_tiny_job: ContextVar[bool | None] = ContextVar("tiny_job", default=None)
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


@contextmanager
def job_of(cells: int) -> Iterator[None]:
    """Say how large the work in this block is, so that a tiny job can skip compiling.

    A part of a large job is never tiny.
    """
    is_tiny = cells <= TINY_CELLS and _tiny_job.get() is not False
    token = _tiny_job.set(is_tiny and os.environ.get("WHYTREE_COMPILE") != "always")
    try:
        yield
    finally:
        _tiny_job.reset(token)


class Kernel(Generic[P, R]):
    """A function that is compiled when first worth it, and cached on disk where possible."""

    interpreted_seconds = 0.0

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._dispatcher: Any = None
        self._compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._compiled is None:
            if _tiny_job.get() and self._worth_interpreting():
                started = time.perf_counter()
                with np.errstate(all="ignore"):
                    result = self.function(*args, **kwargs)
                Kernel.interpreted_seconds += time.perf_counter() - started
                return result
            self._compiled = self._dispatch()
        return self._compiled(*args, **kwargs)

    def _worth_interpreting(self) -> bool:
        if Kernel.interpreted_seconds < LOAD_SECONDS and "numba" not in sys.modules:
            return True
        return Kernel.interpreted_seconds < COMPILE_SECONDS and not self._dispatch().is_on_disk

    def _dispatch(self) -> Any:
        with _lock:
            if self._dispatcher is None:
                from whytree.kernels import jit

                while _unregistered:
                    jit.register(_unregistered.pop())
                self._dispatcher = jit.dispatcher(self.function, compile_listeners)
        return self._dispatcher


kernel = Kernel


def routine(function: F) -> F:
    """Let kernels call this function. It stays plain Python for any other caller."""
    _unregistered.append(function)
    return function
