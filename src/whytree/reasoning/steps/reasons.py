"""Why a node is a leaf, and why a split is not the top-ranked one. Each follows "because"."""

from whytree.grow.levels import open_nodes
from whytree.kernels.types import ROWS
from whytree.reasoning.steps.groups import Stump
from whytree.reasoning.steps.pruning import PruningHistory
from whytree.reasoning.steps.records import NodeSteps
from whytree.reasoning.steps.replay import Replay
from whytree.reasoning.steps.scanning import NodeScan
from whytree.text.wording import count_text, counted, rounded_text
from whytree.tree import TIE, Origin
from whytree.tree.plan import step_at


def why_closed(scan: NodeScan, depth: int) -> str:
    """Why growth never looked for a split here; empty if it did."""
    recipe, n_rows = scan.replay.recipe, scan.nodes.stats[0, ROWS]
    limits, params = recipe.limits, recipe.params
    if n_rows == 1:
        return "it has only one row"
    if scan.nodes.loss[0] == 0:
        return f"its rows all have the same {'class' if scan.table.n_classes else 'value'}"
    if limits.max_depth is not None and depth >= limits.max_depth:
        return f"it is at the greatest depth allowed, {limits.max_depth}"
    if open_nodes(scan.nodes, recipe)[0]:
        return ""
    if n_rows < limits.min_split_rows:
        return f"a node needs {counted(limits.min_split_rows, 'row')} to be split"
    if n_rows < 2 * params.min_rows:
        return f"it cannot fill two branches of at least {counted(params.min_rows, 'row')} each"
    if scan.weight < limits.min_split_weight:
        return f"a node needs a count of {count_text(limits.min_split_weight)} to be split"
    return f"it cannot fill two branches with a count of {count_text(params.min_weight)} each"


def why_not_split(
    scan: NodeScan, steps: NodeSteps, best: list[Stump], history: PruningHistory | None
) -> str:
    """Why a node that was scanned ended as a leaf."""
    plan = scan.replay.algorithm.given_plan
    if plan and "leaf" in step_at(plan, scan.replay.model.tree, steps.node):
        return "the plan ends here"
    own = [decision.action for decision in steps.pruning if not decision.where]
    if own and own[-1] in ("leaf", "collapsed"):
        return "its split was pruned"
    if not best:
        if steps.barred:
            return _why_barred(scan)
        return "its rows agree in every column, so nothing can tell them apart"
    if scan.winner < 0:
        return scan.replay.algorithm.why_no_split()
    if history is not None and not history.grew_a_split(steps.node):
        return "growth had ended here before pruning raised a branch and sent more rows this way"
    return _why_dropped(scan, best[0])


def _why_barred(scan: NodeScan) -> str:
    method = scan.replay.method
    if method.drawn:
        return "none of the splits drawn here is within the limits"
    has_other_bars = method.score == "adjusted p" or method.impurity == "half deviance"
    if method.least_branch > 1 and not has_other_bars:
        return f"no column gives branches with a count of {count_text(method.least_branch)} or more"
    return scan.replay.algorithm.why_no_split()


def _why_dropped(scan: NodeScan, best: Stump) -> str:
    """Why the tree lacks a split that the recipe chooses."""
    replay, limits = scan.replay, scan.replay.recipe.limits
    loss, whole = float(scan.nodes.loss[0]), replay.training.total_weight
    fall = float(best.model.tree.split_gains()[0])
    fall = fall if fall > TIE * loss else 0.0
    if fall < limits.min_gain - TIE * loss:
        return (
            f"the best split lowers the whole tree's impurity by {rounded_text(fall / whole)}, "
            f"less than the {rounded_text(limits.min_gain / whole)} required"
        )
    causes = [cause] if (cause := replay.algorithm.why_pruned(replay.model)) else []
    if limits.max_features is not None and limits.min_gain:
        causes.append("the columns drawn at random here gained too little")
    if (most := replay.algorithm.max_leaf_nodes) is not None:
        causes.append(f"the limit of {most:,} leaves left no room for its split")
    if replay.model.params.get("imported"):
        causes = causes or ["scikit-learn stopped here"]
    return ", or ".join(causes) or "the fit saw other values in these columns, or only their bins"


def why_not_best(replay: Replay, node: int) -> str:
    origin, n_drawn = replay.model.tree.origin, replay.recipe.limits.max_features
    if replay.model.params.get("imported"):
        return "scikit-learn chose it"
    if origin is not None and origin[node] == Origin.SEARCH:
        return replay.algorithm.why_searched()
    if n_drawn is not None and n_drawn < len(replay.model.schema.columns):
        return f"only {counted(n_drawn, 'column')}, drawn at random, could compete here"
    return replay.algorithm.why_not_greedy()
