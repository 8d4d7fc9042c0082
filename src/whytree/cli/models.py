"""Open the model that a command was given. Apart from `tables`, so that it costs no Polars."""

from pathlib import Path

from whytree.errors import WhytreeError
from whytree.store.files import read_model
from whytree.tree import Model


def load_model(path: str) -> Model:
    try:
        return read_model(Path(path).expanduser())
    except OSError as error:
        raise WhytreeError(
            f"Cannot read the model {path}: {error.strerror}. `whytree fit --save` writes one."
        ) from None
