"""Which of a file's columns the caller wants, and as what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from whytree.data.reading.grid import Grid, Header
from whytree.data.reading.names import matching_names, resolve_name
from whytree.data.reading.options import option, quoted
from whytree.data.reading.specs import Spec, model_specs, parse_spec
from whytree.errors import WhytreeError
from whytree.tree.schema import Schema


@dataclass(frozen=True)
class Wanted:
    in_file: str
    spec: Spec


@dataclass(frozen=True)
class Request:
    types: Mapping[str, str]
    columns: Sequence[str] | None
    optional: Sequence[str]
    drop: Sequence[str]
    schema: Schema | None

    def resolve(self, where: str, names: list[str]) -> dict[str, Wanted]:
        """The wanted columns, under the model's names if there is one and else the file's."""
        given = {
            resolve_name(name, names, where): parse_spec(name, spec)
            for name, spec in self.types.items()
        }
        dropped = {resolve_name(name, names, where) for name in self.drop}
        asked = self._asked(where, names)
        if self.schema is None:
            kept = set(asked.values()) - dropped
            return {name: Wanted(name, given.get(name, Spec())) for name in names if name in kept}
        trained, wanted = model_specs(self.schema), {}
        for name, in_file in asked.items():
            spec = trained.get(name, Spec())
            if in_file in given:
                spec = _overridden(spec, given[in_file])
            if in_file not in dropped:
                wanted[name] = Wanted(in_file, spec)
        return wanted

    def _asked(self, where: str, names: list[str]) -> dict[str, str]:
        schema = self.schema
        required = self.columns if self.columns is not None else schema.names if schema else names
        known = {name: name for name in names}
        if schema and not schema.named and not set(required) <= set(names):
            known |= _by_position(where, names, schema)
        # A column that the model knows by its exact name is no other spelling of a second one.
        spare = [name for name in names if name not in schema.names] if schema else names
        asked = {}
        for name in (*required, *self.optional):
            is_there = name in known or matching_names(name, spare)
            if not is_there and name in required:
                resolve_name(name, spare if matching_names(name, names) else names, where)
            if is_there:
                asked[name] = known.get(name) or resolve_name(name, spare, where)
        return asked

    def text_columns(self, where: str, header: Header) -> list[str]:
        """The columns whose digits must be kept as written."""
        return [
            wanted.in_file
            for wanted in self.resolve(where, header.names).values()
            if wanted.spec.kind not in ("auto", "number") or wanted.spec.decimal_mark
        ]


def _overridden(trained: Spec, given: Spec) -> Spec:
    kind = (
        trained.kind
        if given.kind == "when" and trained.kind in ("date", "datetime")
        else given.kind
    )
    return replace(given, kind=kind, trained=trained.trained)


def _by_position(where: str, names: list[str], schema: Schema) -> dict[str, str]:
    if len(names) - len(schema.names) not in (0, 1):
        raise WhytreeError(
            f"{where} has {len(names)} columns. The model was fitted on {len(schema.names)} with "
            "no names, so give it those in the same order, with any target last."
        )
    return dict(zip([*schema.names, schema.target.name], names, strict=False))


def refuse_repeated_names(grid: Grid, wanted: Mapping[str, Wanted], dropped: Sequence[str]) -> None:
    """Two columns of one name are refused only if that name is wanted."""
    used, first = {column.in_file for column in wanted.values()}, dict[str, int]()
    for at, (written, name) in enumerate(zip(grid.header.written, grid.cells.columns, strict=True)):
        if written and first.setdefault(written, at) != at and written in used:
            if any(matching_names(drop, [name]) for drop in dropped):
                continue
            raise WhytreeError(
                f"{grid.where}, row {grid.header.row}: duplicate column name {quoted(written)}, in "
                f"columns {first[written] + 1} and {at + 1}. Rename one, name every column with "
                f"--names, or leave out the later one with {option('drop', [name])}."
            )
