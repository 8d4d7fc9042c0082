"""Rows that live on Dask.

A fit reads the partitions twice: a `survey` fixes the schema and each column's bins, and `binning`
leaves every cell on the workers as the number of its bin. From then on `rows` serves the growth
loop, a level at a time, with count tables that `tallies` sums over the workers' blocks.
"""
