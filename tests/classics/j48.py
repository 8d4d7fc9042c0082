"""Read a tree as Weka prints it, and put ours in the same form: a leaf for each path."""

import re

_LINE = re.compile(r"((?:\|   )*)(.+?) (<=|>|=) (.+?)(?:: (.+) \(([\d.]+)(?:/([\d.]+))?\))?")


def printed_leaves(text):
    """{path: (weight, errors)}, less the empty leaves. Weka rounds to 2 and 6 decimals."""
    if lone := re.search(r"^: .+ \(([\d.]+)(?:/([\d.]+))?\)$", text, re.MULTILINE):
        return {(): (float(lone[1]), float(lone[2] or 0))}
    leaves, path = {}, []
    for line in text.split("------------------")[1].split("Number of Leaves")[0].splitlines():
        if found := _LINE.fullmatch(line):
            indent, name, sign, value, label, weight, errors = found.groups()
            path[len(indent) // 4 :] = [(name, sign, value if sign == "=" else float(value))]
            if label is not None and float(weight):
                leaves[tuple(path)] = (float(weight), float(errors or 0))
    return leaves


def fitted_leaves(model):
    tree, leaves, paths = model.tree, {}, {0: ()}
    for node in range(tree.node_count):
        if tree.is_leaf[node]:
            weight = tree.weight[node]
            leaves[paths[node]] = (weight, weight - tree.outcome[node].max())
            continue
        column = model.schema.columns[tree.feature[node]]
        tests = [("=", column.categories[code]) for code in tree.node_codes(node)[0]]
        tests = tests or [(sign, round(float(tree.threshold[node]), 6)) for sign in ("<=", ">")]
        for child, test in zip(tree.children(node), tests, strict=True):
            paths[child] = (*paths[node], (column.name, *test))
    return leaves
