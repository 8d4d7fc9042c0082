"""Everything that the command prints. Users' text goes out inert, and never through Rich."""

import codecs
import io
import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from whytree.cli.flag_names import worded
from whytree.text.wording import printable

PATIENCE = 0.7
"""Seconds of work before a bar appears."""

_IN_ASCII = {"≤": "<=", "≥": ">=", "≠": "!=", "±": "+/-", "…": "...", "·": "-", "→": ">", "×": "x"}
_IN_ASCII |= {"├": "|", "└": "`", "│": "|", "─": "-", "χ": "chi", "²": "2", "−": "-"}
_IN_ASCII |= {"━": "=", "═": "=", "Σ": "sum", "α": "alpha", "₂": "2", "⋯": "...", "⁄": "/"}


def _spell_in_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    chars = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(char) or ascii(char)[1:-1] for char in chars), error.end


def prepare() -> None:
    """Let a terminal that is not UTF-8 show every sign in some form."""
    codecs.register_error("whytree", _spell_in_ascii)
    # Python has None for a stream that the shell closed.
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())
    sys.stderr = sys.stderr or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="whytree")


def say(text: object = "") -> None:
    """Print a result that is meant for people."""
    lines = "\n".join(map(printable, str(text).removesuffix("\n").split("\n")))
    if not "≤".encode(sys.stdout.encoding or "utf-8", "ignore"):
        # Its two-letter spelling takes a space from the padding, so that columns stay in line.
        lines = re.sub(r"([≤≠].*?\S) ( +)", r"\1\2", lines)
    print(lines, flush=True)


def note(*sentences: str) -> None:
    for sentence in sentences:
        print(printable(worded(sentence)), file=sys.stderr, flush=True)


class LoggedNotes(logging.Handler):
    """Prints what the library would log for a Python user."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.msg)


@contextmanager
def working() -> Iterator[Callable[[float, int], None]]:
    """Gives a `Job`'s `progress`, which shows a bar for long work."""
    started, bars = time.monotonic(), list[Any]()

    def advance(n_done: float, n_fits: int) -> None:
        if not bars and time.monotonic() - started > PATIENCE and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.append(exits.enter_context(bar))
            bar.add_task("")
        for bar in bars:
            doing = "Scoring on unseen rows" if n_done > 1 else "Fitting"
            bar.update(bar.task_ids[0], completed=n_done, total=n_fits, description=doing)

    with ExitStack() as exits:
        yield advance


def emit(text: str, path: str | None = None, *, for_people: bool = False) -> None:
    """Write a document: exact and in UTF-8, unless it is printed for people or on a terminal."""
    text = text.removesuffix("\n") + "\n"
    if (for_people and path is None) or (path in (None, "-") and sys.stdout.isatty()):
        say(text)
    else:
        emit_bytes(text.encode(errors="backslashreplace"), path)


def emit_bytes(content: bytes, path: str | None = None) -> None:
    from whytree.data.atomic import replacing

    if path is None or path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as stream:
            stream.write(content)


def emit_json(value: Any, path: str | None = None) -> None:
    emit(json.dumps(value, indent=2, ensure_ascii=False, default=str), path)
