"""Read a table as people save it.

A file becomes a `Grid` of named, untyped cells (`source`, then `delimited`, `workbook` or
`records`, with `layout` finding the header). One set of rules then types each column, whatever the
format (`columns`, which calls on `numbers`, `dates` and `text`). `table` joins the steps.
"""

from whytree.data.reading.names import resolve_name
from whytree.data.reading.options import ReadOptions
from whytree.data.reading.specs import TYPE_HELP, split_type_option
from whytree.data.reading.table import Table, read, read_table

__all__ = [
    "TYPE_HELP",
    "ReadOptions",
    "Table",
    "read",
    "read_table",
    "resolve_name",
    "split_type_option",
]
