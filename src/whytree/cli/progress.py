"""What the command shows while it works: a bar for long jobs, and why a first run pauses."""

import sys
import time
from contextlib import ExitStack
from typing import Any, Self

from whytree.cli.terminal import note
from whytree.kernels.compiling import compile_listeners

PATIENCE = 0.7
"""Seconds of work before a bar appears."""


class Working:
    """Call `advance` with the fraction done of the current stage, and `next_stage` between them."""

    def __init__(self, stages: int = 1) -> None:
        self._stages, self._finished, self._started = stages, 0, time.monotonic()
        self._bar: Any = None
        self._told = False
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        compile_listeners.append(self._tell_of_compiling)
        self._exits.callback(compile_listeners.remove, self._tell_of_compiling)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def _tell_of_compiling(self, is_cached: bool) -> None:
        if not self._told:
            self._told = True
            later = "This happens once."
            if not is_cached:
                later = "To do this only once, set NUMBA_CACHE_DIR to a writable folder."
            note(f"Compiling the engine for this kind of job. {later}")

    def next_stage(self) -> None:
        self._finished += 1

    def advance(self, fraction: float) -> None:
        if self._bar is None:
            if time.monotonic() - self._started < PATIENCE or not sys.stderr.isatty():
                return
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar = self._exits.enter_context(bar)
            self._bar.add_task("", total=self._stages)
        doing = "Scoring on unseen rows" if self._finished else "Fitting"
        self._bar.update(0, completed=self._finished + fraction, description=doing)
