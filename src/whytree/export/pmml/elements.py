"""PMML's expressions and predicates, as the text of XML elements.

No regular expression of ours has a character class, and no constant is empty: the engine PMML4S
drops a constant's text up to its last "]", and ignores an empty one.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple

from whytree.export.program import fresh_name

NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
"""No escape can put these characters in an XML document."""
DATA_TYPES = {str: "string", float: "double", int: "integer", bool: "boolean"}
_ESCAPES = str.maketrans({char: f"&#{ord(char)};" for char in "\t\n\r"} | {'"': "&quot;"})
_ROW = "<row><data:from>{}</data:from><data:to>{}</data:to></row>"


class Element(str):
    """Finished XML, as opposed to a constant's text. Writing it so is far quicker than a DOM."""


def literal(value: Any) -> str:
    """As XML Schema writes it, escaped for an attribute or for text."""
    if isinstance(value, float):
        return repr(float(value)).replace("inf", "INF")
    return _escaped(value) if isinstance(value, str) else str(value).lower()


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    return escape(text, quote=False).translate(_ESCAPES)


def element(tag: str, *children: Element, text: Any = None, **attributes: Any) -> Element:
    start = tag
    for name, one in attributes.items():
        if one is not None:
            start += f' {name}="{literal(one)}"'
    if children:
        # Only layout has line breaks, since `literal` escapes those of a text.
        inside = "\n".join(children).replace("\n", "\n ")
        return Element(f"<{start}>\n {inside}\n</{tag}>")
    return Element(f"<{start} />" if text is None else f"<{start}>{literal(text)}</{tag}>")


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def apply(function: str, *arguments: Any, **attributes: Any) -> Element:
    """A built-in function. An argument that is no element is a constant."""
    return element("Apply", *map(_expression, arguments), function=function, **attributes)


def _expression(value: Any) -> Element:
    if isinstance(value, Element):
        return value
    return element("Constant", text=value, dataType=DATA_TYPES[type(value)])


def map_values(name: str, table: Mapping[Any, str], **attributes: Any) -> Element:
    """Look a field up. What the table lacks is missing, unless there is a `defaultValue`."""
    rows = (Element(_ROW.format(literal(key), literal(value))) for key, value in table.items())
    pair = element("FieldColumnPair", field=name, column="data:from")
    return element(
        "MapValues",
        pair,
        element("InlineTable", *rows),
        outputColumn="data:to",
        dataType="string",
        **attributes,
    )


def optype(data_type: str) -> str:
    return "continuous" if data_type == "double" else "categorical"


class DerivedFields:
    """Those of one document, each after the ones that it reads."""

    def __init__(self, taken: set[str]) -> None:
        self.elements, self._taken = list[Element](), taken

    def add(self, wanted: str, data_type: str, expression: Any) -> str:
        """Returns the name that it got."""
        name = fresh_name(wanted, self._taken)
        typed = {"optype": optype(data_type), "dataType": data_type}
        self.elements.append(element("DerivedField", _expression(expression), name=name, **typed))
        return name


class Comparison(NamedTuple):
    """A test of a field. PMML's predicates and its functions give each the same name."""

    field: str
    operator: str
    values: Sequence[Any] = ()

    def predicate(self) -> Element:
        if self.operator not in ("isIn", "isNotIn"):
            value = self.values[0] if self.values else None
            return element("SimplePredicate", field=self.field, operator=self.operator, value=value)
        listed = " ".join(f'"{value}"' for value in self.values)
        array = element("Array", text=listed, n=len(self.values), type="string")
        return element("SimpleSetPredicate", array, field=self.field, booleanOperator=self.operator)

    def expression(self) -> Element:
        return apply(self.operator, field(self.field), *self.values)


def joined(operator: str, predicates: Sequence[Element]) -> Element:
    """Predicates under `and` or `or`."""
    if not predicates:
        return element("True" if operator == "and" else "False")
    if len(predicates) == 1:
        return predicates[0]
    return element("CompoundPredicate", *predicates, booleanOperator=operator)
