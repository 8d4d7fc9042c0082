"""How PMML reads one column as `predict` does, and tests a `Condition` on it."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

from whytree.errors import WhytreeError
from whytree.export.pmml.dates import ticks_of
from whytree.export.pmml.elements import (
    NOT_IN_XML,
    Comparison,
    DerivedFields,
    Element,
    apply,
    element,
    field,
    joined,
    map_values,
)
from whytree.export.program import bare_markers, fresh_name, regex_literal
from whytree.text.wording import printable, quoted
from whytree.tree import Column, Condition
from whytree.tree.column import meaning_of
from whytree.tree.spelling import MISSING_CODE, PADDING, other_cases

_MISSING, _OTHER = "(missing)", "(other)"
_MOST_NESTED = 16
_PADDING = f"(?:{'|'.join(map(regex_literal, PADDING))})*"
_SIGNS = {">": "greaterThan", "<=": "lessOrEqual"}


class ColumnPmml:
    """An input field, and the field that the tree tests. That is missing where the value is."""

    def __init__(self, column: Column, listed: list[int], derived: DerivedFields) -> None:
        """`listed` are the categories that the tree's splits list."""
        self.column, self._derived = column, derived
        self.holds_numbers = column.kind == "number" or column.category_type is float
        self._names = _category_names(column, listed)
        if not column.is_categorical:
            self.tested = self._number() if self.holds_numbers else self._ticks()
            return
        category = self._category_of_number() if self.holds_numbers else self._category_of_text()
        found = self._add("looked up", "string", category)
        present = apply("notEqual", field(found), _MISSING)
        self.tested = self._add("category", "string", apply("if", present, field(found)))

    def _add(self, what: str, data_type: str, expression: Element, source: str = "") -> str:
        """A derived field. It is missing where `source` is, since text functions would fail."""
        if source:
            expression = apply("if", apply("isNotMissing", field(source)), expression)
        return self._derived.add(f"{self.column.name} ({what})", data_type, expression)

    def _unpadded(self, name: str) -> str:
        trimmed = apply("replace", field(name), f"(?s)^{_PADDING}(.*?){_PADDING}\\z", "$1")
        return self._add("unpadded", "string", trimmed, name)

    def data_field(self) -> Element:
        column = self.column
        if not self.holds_numbers:
            return element("DataField", name=column.name, optype="categorical", dataType="string")
        markers = {"", "NaN", "nan", *column.missing_markers, *bare_markers(column)}
        if column.is_categorical:
            markers |= {text for text, code in column.known_texts.items() if code == MISSING_CODE}
        values = [
            element("Value", value=marker, property="missing")
            for marker in sorted(markers)
            if not NOT_IN_XML.search(marker)
        ]
        is_text = column.point_groups and not column.is_categorical
        optype = "categorical" if column.is_categorical or is_text else "continuous"
        data_type = "string" if is_text else "double"
        return element("DataField", *values, name=column.name, optype=optype, dataType=data_type)

    def _number(self) -> str:
        """Where training wrote 1234 as 1.234, the input is text, so that this can be refused."""
        column, text = self.column, field(self.column.name)
        if not column.point_groups:
            return column.name
        is_unclear = apply("matches", text, r"^\s*(?:-|\+)?(?!0)\d{1,3}\.\d{3}\s*$")
        refusal = f"A value of {column.name} may hold thousands or decimals."
        name = self._add("number", "double", apply("if", is_unclear, refusal, text), column.name)
        if not column.marked_numbers:
            return name
        is_present = apply("isNotIn", field(name), *column.marked_numbers)
        return self._add("unmarked", "double", apply("if", is_present, field(name)), name)

    # Tests.

    @property
    def is_missing(self) -> Comparison:
        return Comparison(self.tested, "isMissing")

    def comparisons(self, condition: Condition) -> list[Comparison]:
        """What a value that is present must all pass. None pass if the list is empty."""
        if not condition.present:
            return []
        if not self.column.is_categorical:
            tests = [Comparison(self.tested, _SIGNS[sign], [cut]) for sign, cut in condition.bounds]
            return tests or [Comparison(self.tested, "isNotMissing")]
        codes, negated = condition.listing
        if not (names := [self._names[code] for code in codes]):
            return [Comparison(self.tested, "isNotMissing")] * negated
        operators = ("isIn", "isNotIn") if names[1:] else ("equal", "notEqual")
        return [Comparison(self.tested, operators[negated], names)]

    def predicate(self, condition: Condition) -> Element:
        tests = [one.predicate() for one in self.comparisons(condition)]
        ways = [joined("and", tests)] if tests else []
        return joined("or", [*ways, self.is_missing.predicate()] if condition.missing else ways)

    # Categories.

    def _category_of_number(self) -> Element:
        column = self.column
        if any(abs(float(category)) >= 2**53 for category in column.categories):
            raise WhytreeError(
                f"PMML's numbers cannot tell apart the codes of {quoted(column.name)}, which reach "
                "2⁵³. Fit with that column as text, or export SQL or Python."
            )
        table = {float(column.categories[code]): name for code, name in self._names.items()}
        for text, code in column.known_texts.items():
            if type(number := meaning_of(text)) in (int, float) and number == number:
                table[float(number)] = self._names.get(code, _MISSING if code < 0 else _OTHER)
        return map_values(column.name, table, defaultValue=_OTHER, mapMissingTo=_MISSING)

    def _category_of_text(self) -> Element:
        """A table for each key of `tree.spelling`. A category that no split lists is in none."""
        names = self._names | {MISSING_CODE: _MISSING}
        tables = [
            {key: names[code] for key, code in table.items() if code in names}
            for table in self.column.text_codes
        ]
        stand_ins = _stand_ins(key for table in tables for key in table)
        written = self._replaced("in XML", self.column.name, stand_ins.items())
        unpadded = self._unpadded(written)
        keys = (written, unpadded, self._folded(unpadded, tables[-1]))
        in_xml = str.maketrans(stand_ins)
        tables = [{key.translate(in_xml): name for key, name in one.items()} for one in tables]
        found = map_values(keys[-1], tables[-1], defaultValue=_OTHER, mapMissingTo=_MISSING)
        for key, table in zip(keys, tables[:-1], strict=False):
            if table:
                exact = field(self._add("exact", "string", map_values(key, table)))
                found = apply("if", apply("isNotMissing", exact), exact, found)
        return found

    def _folded(self, unpadded: str, keys: Iterable[str]) -> str:
        """An engine lowers I by its locale, and may know an older Unicode than ours."""
        pairs = [
            (capital, letter)
            for letter in sorted(set("".join(keys)))
            for capital in other_cases(letter)
            if "Cn" in map(unicodedata.ucd_3_2_0.category, capital + letter)
        ]
        spaced = apply("replace", field(self._replaced("case", unpadded, pairs)), " {2}", " ")
        lowered = apply("lowercase", apply("replace", spaced, "I|İ", "i"))
        return self._add("folded", "string", apply("replace", lowered, "ς", "σ"), unpadded)

    def _replaced(self, what: str, name: str, pairs: Iterable[tuple[str, str]]) -> str:
        """The field with each of some characters replaced in turn."""
        waiting = list(pairs)
        for start in range(0, len(waiting), _MOST_NESTED):
            text = field(name)
            for old, new in waiting[start : start + _MOST_NESTED]:
                text = apply("replace", text, regex_literal(old), new)
            name = self._add(what, "string", text, name)
        return name

    def _ticks(self) -> str:
        bare = self._unpadded(self.column.name)
        markers = "|".join(map(regex_literal, ["", *bare_markers(self.column)]))
        is_present = apply("not", apply("matches", field(bare), f"^(?:{markers})$"))
        text = self._add("text", "string", apply("if", is_present, field(bare)), bare)
        return ticks_of(self.column, text, self._add)


def _category_names(column: Column, listed: list[int]) -> dict[int, str]:
    """What predicates call each category: itself, less what engines misread in a list."""
    taken = {_MISSING, _OTHER}
    plain = (re.sub(r'["\\]', "_", printable(str(column.categories[code]))) for code in listed)
    tidy = (" ".join(NOT_IN_XML.sub("_", text).split()) or "(blank)" for text in plain)
    return {code: fresh_name(text, taken) for code, text in zip(listed, tidy, strict=True)}


def _stand_ins(keys: Iterable[str]) -> dict[str, str]:
    """Replacements, in order, that give each character which XML lacks a private one."""
    used = set("".join(keys))
    spare = (char for char in map(chr, count(0xF0000)) if char not in used)
    stand_ins = {char: next(spare) for char in sorted(used) if NOT_IN_XML.match(char)}
    # A text that has one of those already must not pass for the category.
    return dict.fromkeys(stand_ins.values(), next(spare)) | stand_ins
