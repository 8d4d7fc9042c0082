"""SQL that gives exactly the model's answers.

`query` lays out the CASE expressions, `conditions` writes each test, `spread` the weighted sums of
rows with gaps, and `dialects` the names and literals of each engine.
"""

from whytree.export.sql.dialects import DIALECTS
from whytree.export.sql.query import export_sql

__all__ = ["DIALECTS", "export_sql"]
