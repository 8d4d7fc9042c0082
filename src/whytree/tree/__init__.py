"""What a fitted tree is: its arrays, its columns and the conditions on its branches."""

from whytree.tree.condition import Condition, branch_condition, merged_rules, path_conditions
from whytree.tree.model import Model, PruningTable, as_model
from whytree.tree.schema import Column, Label, Schema
from whytree.tree.structure import LEAF, SPREAD, STOP, TIE, Array, Tree

__all__ = [
    "LEAF",
    "SPREAD",
    "STOP",
    "TIE",
    "Array",
    "Column",
    "Condition",
    "Label",
    "Model",
    "PruningTable",
    "Schema",
    "Tree",
    "as_model",
    "branch_condition",
    "merged_rules",
    "path_conditions",
]
