"""The tree as a plan in YAML, to edit by hand and fit again."""

import re
from functools import lru_cache
from typing import Any

from whytree.text.wording import counted, printable
from whytree.tree import Model, as_model
from whytree.tree.condition import EVERY_ROW, shown_branches
from whytree.tree.figures import figures_of
from whytree.tree.plan import Plan, plan_of

_PLAIN_NUMBER = re.compile(r"-?\d+\.\d+")
_HEADING = """\
# A whytree plan. Edit it, and fit again with --plan FILE.
# A value equal to a cut takes the lower branch. Branches count from 0: missing and other are
# those of a missing value and of any unlisted category.
# To prune a node, replace its lines with one leaf line, which may give a name in place of true.
# To grow it as usual, leave only its dash.
"""
_SHRINKAGE = "# shrinkage is for the whole tree. Remove its line, and Auto chooses one afresh.\n"


def export_plan(model: Any) -> str:
    """A plan that spells out every node, as YAML with each node's figures in a comment."""
    model = as_model(model)
    tree, steps, lines = model.tree, {0: plan_of(model)}, []
    has_shrinkage = "shrinkage" in steps[0]
    for node, comment in zip(tree.preorder(), _comments(model), strict=True):
        step, margin = steps.pop(node), "    " * int(tree.depth[node])
        steps.update(zip(tree.children(node), step.get("branches", ()), strict=True))
        first, *rest = _entries(step)
        opening = margin[:-2] + "- " * bool(node)
        lines += [f"{margin[:-2]}# {comment}", opening + first, *(margin + one for one in rest)]
    return _HEADING + _SHRINKAGE * has_shrinkage + "\n" + "\n".join(lines) + "\n"


def _entries(step: Plan) -> list[str]:
    return [
        "branches:" if key == "branches" else f"{key}: {_flow(value)}"
        for key, value in step.items()
    ]


def _flow(value: Any) -> str:
    """On one line."""
    if type(value) is float and _PLAIN_NUMBER.fullmatch(text := repr(value)):
        return text  # As YAML would write it, but far sooner.
    return f"[{', '.join(map(_flow, value))}]" if isinstance(value, list) else _scalar(value)


@lru_cache(maxsize=4096, typed=True)
def _scalar(value: Any) -> str:
    import yaml

    style = None if str(value).isprintable() else '"'
    how: Any = {"default_flow_style": True, "allow_unicode": True, "width": 1 << 30}
    # Inside a list, since a bare value would be written as a whole document.
    return yaml.safe_dump([value], default_style=style, **how).strip()[1:-1]


def _comments(model: Model) -> list[str]:
    """In reading order."""
    figures, branches, comments = figures_of(model), shown_branches(model), []
    for node in model.tree.preorder():
        rule = branches[node].describe(max_categories=4) if node else EVERY_ROW
        rows = counted(int(model.tree.n_rows[node]), "row")
        comments.append(printable(f"{rule}: {rows}, {figures.heading} {figures.observed(node)}"))
    return comments
