"""The model file's JSON, as types. docs/model-format.md describes it for other readers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from whytree.text.messages import Message, Option
from whytree.tree import Array, Column, Label, Model, Origin, PruningTable, Schema, Target, Tree
from whytree.tree.target import TARGETS, Incidence

FORMAT = "whytree-model"
VERSION = 2

Int32 = Annotated[int, msgspec.Meta(ge=-2, le=(1 << 31) - 1)]
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]

_TREE_TYPES = {
    **dict.fromkeys(
        ("feature", "n_children", "codes", "code_branch", "missing", "unseen"), np.int32
    ),
    **dict.fromkeys(("cut_start", "code_start", "n_rows"), np.int64),
    "missing_learned": bool,
    "origin": np.int8,
    "unseen_learned": bool,
}
_LABEL_TYPES = (
    "object",
    "str",
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    "float16",
    "float32",
    "float64",
)


class FileHeader(msgspec.Struct):
    """The part that every version shares."""

    format: str = ""
    version: int = 0


class TreeRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    feature: list[Int32]
    n_children: list[Int32]
    cut_start: list[Count]
    cuts: list[float | None]
    """JSON has no -inf, the one cut that is not finite, so it is null."""
    code_start: list[Count]
    codes: list[Int32]
    code_branch: list[Int32]
    missing: list[Int32]
    missing_learned: list[bool]
    unseen: list[Int32]
    n_rows: list[Count]
    weight: list[float]
    outcome: list[list[float]]
    impurity: list[float]
    test: list[tuple[float, float, float]] | None = None
    origin: list[Origin] | None = None
    unseen_learned: list[bool] | None = None
    value: list[list[float]] | None = None
    dispersion: list[float] | None = None


class TargetRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    kind: str
    impurity: str
    column: Column
    labels: list[Label] | None = None
    label_type: str | None = None
    exposure: str | None = None


class ModelRecord(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    format: str
    version: int
    algorithm: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9_]{1,40}\Z")]
    params: dict[str, Any]
    columns: tuple[Column, ...]
    named: bool
    target: TargetRecord
    costs: list[list[float]] | None
    pruning: PruningTable | None
    notes: list[list[str | tuple[str, Any]]]
    """Each note's parts: text, or an option's name and value."""
    node_names: dict[int, str]
    tree: TreeRecord
    class_factors: list[float] | None = None
    shown_class: int | None = None


def record_of(model: Model) -> ModelRecord:
    schema, used = model.schema, set(model.tree.used_features.tolist())
    return ModelRecord(
        format=FORMAT,
        version=VERSION,
        algorithm=model.algorithm,
        params={name: _plain(value) for name, value in model.params.items()},
        columns=tuple(
            one if at in used else _without_values(one) for at, one in enumerate(schema.columns)
        ),
        named=schema.named,
        target=_target_record(schema),
        costs=None if model.costs is None else model.costs.tolist(),
        pruning=model.pruning,
        notes=[list(map(_plain, Message(note).parts)) for note in model.notes],
        node_names=model.node_names,
        tree=TreeRecord(**{name: array.tolist() for name, array in model.tree.arrays().items()}),
        class_factors=None if model.class_factors is None else model.class_factors.tolist(),
        shown_class=model.shown_class,
    )


def _target_record(schema: Schema) -> TargetRecord:
    target, labels = schema.target, schema.classes
    record = TargetRecord(target.kind, target.impurity, target.column, exposure=target.exposure)
    if labels is not None:
        record.labels = labels.tolist()
        record.label_type = "str" if labels.dtype.kind == "U" else labels.dtype.name
    return record


def _without_values(column: Column) -> Column:
    """The values of a text column that no split uses, such as names, are training data."""
    return replace(column, categories=(), spellings={}) if column.kind == "category" else column


def _plain(value: Any) -> Any:
    """An option as JSON. A mapping becomes pairs, since its keys need not be text."""
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    return [_plain(item) for item in value] if np.iterable(value) else None


def _option(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_option, value))
    if not isinstance(value, dict):
        return value
    return {
        tuple(key) if isinstance(key, list) else key: _option(item) for key, item in value["pairs"]
    }


def model_of(record: ModelRecord) -> Model:
    """The model that a record describes. It is not yet known to be sound."""
    lists = {
        name: items
        for name, items in msgspec.structs.asdict(record.tree).items()
        if items is not None
    }
    arrays: dict[str, Any] = {
        name: np.array(items, _TREE_TYPES.get(name, float)) for name, items in lists.items()
    }
    arrays["cuts"][np.isnan(arrays["cuts"])] = -np.inf
    return Model(
        Tree(**arrays),
        Schema(record.columns, record.named, _target(record.target)),
        record.algorithm,
        {name: _option(value) for name, value in record.params.items()},
        None if record.costs is None else np.array(record.costs, float),
        record.pruning,
        tuple(Message(*map(_part, note)) for note in record.notes),
        record.node_names,
        None if record.class_factors is None else np.array(record.class_factors, float),
        record.shown_class,
    )


def _part(part: str | tuple[str, Any]) -> str | Option:
    return part if isinstance(part, str) else Option(part[0], _option(part[1]))


def _target(record: TargetRecord) -> Target:
    if record.kind not in TARGETS:
        raise ValueError("the target is of an unknown kind")
    fields: dict[str, Any] = {"column": record.column, "exposure": record.exposure}
    if record.labels is not None:
        fields["labels"] = _labels(record.labels, record.label_type)
    usual = TARGETS[record.kind](**fields)
    if bool(record.exposure) != isinstance(usual, Incidence):
        raise ValueError("the exposure does not suit the target")
    for target in map(usual.measured_by, usual.criteria):
        if (target.kind, target.impurity) == (record.kind, record.impurity):
            return target
    raise ValueError("the impurity does not suit the target")


def _labels(given: list[Label], label_type: str | None) -> Array:
    if label_type not in _LABEL_TYPES:
        raise ValueError("the classes have an unknown type")
    labels = np.array(given, label_type)
    if labels.tolist() != given or len(set(map(type, given))) != 1:
        raise ValueError("the classes are not of their stated type")
    return labels
