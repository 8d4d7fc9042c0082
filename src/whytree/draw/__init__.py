"""Pictures of a model.

The tree picture passes through `cards` (what each node and branch says), `layout` (where it goes)
and `scene` (the whole, as `shapes`), which `svg` and `artist` then paint. Every other plot is a
module of its own.
"""
