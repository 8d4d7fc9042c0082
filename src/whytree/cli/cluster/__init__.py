"""`--cluster`: the steps of `fit`, `predict` and `evaluate`, on Dask, over pieces of files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from whytree.cli.options import Reading
from whytree.errors import WhytreeError

if TYPE_CHECKING:
    from whytree.data.reading.pieces import Piece

_EXTRA = ("dask", "distributed", "pandas", "pyarrow", "cryptography")


def inputs(data: str, address: str | None) -> list[str]:
    """The files that a command will read."""
    if address is None:
        return [data]
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise WhytreeError(
            f"--cluster needs {missing[0]}, which is not installed. Install whytree with its extra "
            "for Dask: pip install '.[dask]' in its folder."
        )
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
