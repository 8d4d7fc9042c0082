"""The document: its fields, its `TreeModel` and its outputs."""

from collections.abc import Iterable, Iterator
from typing import Any

from whytree.data.limits import require_at_most
from whytree.errors import WhytreeError
from whytree.export.decision_list import decision_list, routed_ways
from whytree.export.pmml.columns import ColumnPmml
from whytree.export.pmml.elements import (
    DATA_TYPES,
    NOT_IN_XML,
    Comparison,
    DerivedFields,
    Element,
    element,
    field,
    joined,
    literal,
    map_values,
    optype,
)
from whytree.export.pmml.spread import shortfalls, spread_probabilities
from whytree.export.program import exported, fresh_name, node_answers, returned_labels
from whytree.text.wording import counted
from whytree.tree import Condition, Label, Model
from whytree.tree.naming import class_texts

MOST_LEVELS = 64
"""Java's XML parser refuses elements 100 deep, so a deeper tree is written as lists of rules."""
MOST_SCORES = 1_000_000
_SCORE = '<ScoreDistribution value="{}" recordCount="{}" probability="{}" />'
_NAMESPACES = {"xmlns": "http://www.dmg.org/PMML-4_4", "xmlns:data": "urn:whytree:table"}


def export_pmml(
    model: Any, *, feature_names: Iterable[Any] | None = None, class_names: Any = None
) -> str:
    """PMML 4.4 whose outputs are `prediction`, `probability_CLASS`, `leaf` and any `segment`."""
    model = exported(model, feature_names)
    n_scores, fix = model.tree.node_count * model.target.width, "Fit a smaller tree."
    require_at_most(n_scores, MOST_SCORES, "scores (nodes × classes) to write as PMML", fix)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_Document(model, class_names).root()}\n'


def _require_writable(texts: Iterable[str], what: str, fix: str) -> None:
    for text in texts:
        if not text or NOT_IN_XML.search(text):
            fault = "has a character that XML cannot hold" if text else "is empty"
            raise WhytreeError(f"PMML cannot take the {what} {text!r}, which {fault}. {fix}")


def _labels(model: Model, class_names: Any) -> list[Label]:
    """All of one of PMML's types."""
    labels, texts = returned_labels(model, class_names), class_texts(model, class_names)
    _require_writable(texts, "class", "Rename it with export_pmml's class_names.")
    if len(set(texts)) < len(texts):
        raise WhytreeError("class_names has a name twice. PMML needs one for each class.")
    # Engines hold an integer in 32 bits.
    is_wide = any(type(label) is int and abs(label) >= 2**31 for label in labels)
    return list(texts) if is_wide or len(set(map(type, labels))) > 1 else labels


class _Document:
    def __init__(self, model: Model, class_names: Any) -> None:
        self._model, self._labels = model, _labels(model, class_names)
        self._classes, self._answers = (
            class_texts(model, class_names),
            node_answers(model, self._labels),
        )
        self._written_labels = list(map(literal, self._labels))
        self._type = DATA_TYPES[type(self._answers[0])]
        columns, used = model.schema.columns, model.tree.used_features.tolist()
        names = [columns[at].name for at in used]
        _require_writable(names, "column", "Rename it with export_pmml's feature_names.")
        _require_writable(model.node_names.values(), "segment", "Rename it in the plan.")
        self._taken = {name.lower() for name in model.schema.names}
        self._target = self._fresh(NOT_IN_XML.sub("_", model.target.name) or "target")
        self._derived = DerivedFields(self._taken)
        self._columns = {
            at: ColumnPmml(columns[at], model.tree.listed_codes(at), self._derived) for at in used
        }

    def _fresh(self, wanted: str) -> str:
        return fresh_name(wanted, self._taken)

    def root(self) -> Element:
        scorer = self._chain() if self._model.tree.spreads else self._single()
        values = (element("Value", value=label) for label in self._labels)
        kind = "categorical" if self._labels else "continuous"
        fields = [
            element("DataField", *values, name=self._target, optype=kind, dataType=self._type)
        ]
        fields += [column.data_field() for column in self._columns.values()]
        about = f"A decision tree of {counted(self._model.tree.n_leaves, 'leaf', 'leaves')}"
        return element(
            "PMML",
            element("Header", element("Application", name="whytree"), description=about),
            element("DataDictionary", *fields, numberOfFields=len(fields)),
            element("TransformationDictionary", *self._derived.elements),
            scorer,
            version="4.4",
            **_NAMESPACES,
        )

    def _single(self) -> Element:
        outputs = [self._output("prediction", self._type, "predictedValue")]
        outputs += [
            self._output(f"probability_{text}", "double", "probability", value=label)
            for text, label in zip(self._classes, self._labels, strict=True)
        ]
        return self._tree_model(element("Output", *outputs, *self._leaf_outputs()), self._nodes())

    def _chain(self) -> Element:
        """The tree names the leaf, and a second of one level picks the class from the spread."""
        model, given = self._model, (self._derived, self._classes)
        probabilities = spread_probabilities(model, self._columns, *given)
        tests = (
            Comparison(name, "lessOrEqual", [model.tolerance]).predicate()
            for name in shortfalls(model, probabilities, *given)
        )
        classes = zip(tests, self._labels, strict=True)
        leaves = (element("Node", is_best, score=label) for is_best, label in classes)
        choice = element("Node", element("True"), *leaves)
        outputs = [self._output("prediction", self._type, "predictedValue")]
        outputs += [
            self._output(f"probability_{text}", "double", "transformedValue", field(name))
            for text, name in zip(self._classes, probabilities, strict=True)
        ]
        segments = (
            element("Segment", element("True"), self._tree_model(root), id=name)
            for name, root in (("tree", self._nodes()), ("class", choice))
        )
        return element(
            "MiningModel",
            self._mining_schema(),
            element("Output", *outputs, *self._leaf_outputs("tree")),
            element("Segmentation", *segments, multipleModelMethod="modelChain"),
            functionName=model.target.task,
        )

    def _mining_schema(self) -> Element:
        inputs = (element("MiningField", name=one.column.name) for one in self._columns.values())
        target = element("MiningField", name=self._target, usageType="target")
        return element("MiningSchema", target, *inputs)

    def _tree_model(self, *parts: Element) -> Element:
        return element(
            "TreeModel",
            self._mining_schema(),
            *parts,
            functionName=self._model.target.task,
            algorithmName=self._model.algorithm,
            # Each predicate says itself whether a missing value passes.
            missingValueStrategy="none",
            noTrueChildStrategy="returnLastPrediction",
        )

    def _output(
        self, wanted: str, data_type: str, feature: str, *how: Element, **more: Any
    ) -> Element:
        is_class = feature == "predictedValue" and self._labels
        kind = "categorical" if is_class else optype(data_type)
        named = {"name": self._fresh(wanted), "optype": kind, "dataType": data_type}
        return element("OutputField", *how, **named, feature=feature, **more)

    def _leaf_outputs(self, segment: str | None = None) -> Iterator[Element]:
        leaf = fresh_name("leaf", set(self._taken))
        yield self._output("leaf", "integer", "entityId", segmentId=segment)
        if self._model.node_names:
            names = map_values(leaf, dict(enumerate(self._model.segment_names)))
            yield self._output("segment", "string", "transformedValue", names)

    # The nodes.

    def _nodes(self) -> Element:
        """Line by line, since nesting elements would copy each once for every level above it."""
        is_deep, lines, n_open = self._model.tree.max_depth > MOST_LEVELS, [], 0
        for depth, opening in [*(self._rule_lists() if is_deep else self._branches()), (0, "")]:
            lines += [f"{' ' * level}</Node>" for level in range(n_open - 1, depth - 1, -1)]
            lines.append(" " * depth + opening.replace("\n", "\n " + " " * depth))
            n_open = depth + 1
        return Element("\n".join(lines[:-1]))

    def _branches(self) -> Iterator[tuple[int, str]]:
        """In reading order, the depth of each node and all of it that comes before its children."""
        tree, tests = self._model.tree, dict[int, tuple[Condition, ...]]()
        for node in tree.preorder():
            yield tree.depth.item(node), self._node(node, tests.pop(node, ()))
            if n_children := tree.n_children.item(node):
                # A row that stops at the split finds no true child.
                ways = routed_ways(self._model, node)[:n_children]
                tests |= {way.node: (way.condition,) for way in ways}

    def _rule_lists(self) -> Iterator[tuple[int, str]]:
        """The same as lists, in which a row takes the first child whose predicate is true."""
        yield 0, '<Node id="rules">\n<True />'
        for at, (depth, tests, node) in enumerate(decision_list(self._model, MOST_LEVELS)):
            if node is None:
                yield depth + 1, f'<Node id="rules {at}">\n{self._predicate(tests)}'
            else:
                yield depth + 1, self._node(node, tests)

    def _predicate(self, tests: tuple[Condition, ...]) -> Element:
        return joined("and", [self._columns[test.feature].predicate(test) for test in tests])

    def _node(self, node: int, tests: tuple[Condition, ...]) -> str:
        model = self._model
        parts: list[str] = [
            element("Extension", name="rule", value=test.describe(exact=True))
            for test in tests
            # A date is tested as a number, which a reviewer cannot read.
            if test.column.kind in ("date", "datetime")
        ]
        parts.append(self._predicate(tests))
        counts, shares = model.tree.outcome[node].tolist(), model.values[node].tolist()
        parts += map(_SCORE.format, self._written_labels, counts, shares)
        score, weight = literal(self._answers[node]), model.tree.weight.item(node)
        return "\n".join([f'<Node id="{node}" score="{score}" recordCount="{weight}">', *parts])
