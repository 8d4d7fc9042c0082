"""`--cluster`: the steps of `fit`, `predict` and `evaluate`, on Dask, over pieces of files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from whytree.cli.options import Reading
from whytree.cluster import require_extra
from whytree.errors import WhytreeError

if TYPE_CHECKING:
    from whytree.data.reading.pieces import Piece


def inputs(data: str, address: str | None) -> list[str]:
    """The files that a command will read."""
    if address is None:
        if "*" in data and not Path(data).expanduser().exists():
            raise WhytreeError("DATA is a pattern. To read many files as one, add --cluster local.")
        return [data]
    require_extra()
    from whytree.data.reading.pieces import matching_files

    return matching_files(data)


@contextmanager
def pieces_on(address: str, files: Iterable[str], reading: Reading) -> Iterator[list["Piece"]]:
    """The files' pieces, with the cluster as Dask's current client."""
    from whytree.cli.tables import read_options
    from whytree.cluster.connecting import connected
    from whytree.cluster.files import pieces_in

    options = read_options(reading)
    with connected(address):
        yield pieces_in(list(files), options)
