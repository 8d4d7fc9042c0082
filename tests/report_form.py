"""Type rows into the report's form, and compare its answers with `predict`."""

import numpy as np

from whytree.data.encoding import encode
from whytree.draw.palette import class_labels
from whytree.predict import predict
from whytree.tree.figures import figures_of

FILL_IN = """rows => rows.map(row => {
    const form = document.getElementById("row");
    for (const field of form.querySelectorAll("[data-column]")) {
        field.value = row[field.dataset.column];
        if (field.selectedIndex < 0) field.value = "-1";
    }
    form.dispatchEvent(new Event("input"));
    const lit = [...document.querySelectorAll(".lit")].map(node => Number(node.dataset.node));
    return [document.getElementById("answer").textContent, lit];
})"""


def as_typed(column, held):
    if np.isnan(held):
        return ""
    if column.is_categorical:
        return str(int(held))
    value = column.decode(held)
    return value.isoformat(timespec="milliseconds") if column.kind == "datetime" else str(value)


def check_form(page, model, rows):
    """Returns the nodes that each row lit."""
    cells, columns = encode(model.schema, rows), model.schema.columns
    typed = [
        [as_typed(column, cells.column(at)[row]) for at, column in enumerate(columns)]
        for row in range(len(rows))
    ]
    answers, lit = zip(*page.evaluate(FILL_IN, typed), strict=True)
    expected = predict(model, rows).tolist()
    if model.is_classifier:
        expected = [class_labels(model)[model.target.classes.index(one)] for one in expected]
    else:
        name = model.target.statistic if model.tree.value is None else "estimate"
        expected = [f"{name} {figures_of(model).text(one)}" for one in expected]
    assert list(answers) == expected, (answers, expected)
    return lit
