"""Generated tables go through fit, plan, edit and refit, and each model gives one answer.

Set WHYTREE_LIFE_CYCLES to run more of them.
"""

import json
import os
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from agreement import check_onnx, check_python
from browser import chromium
from references import require_mended_scikit_learn
from report_form import check_form
from scoring_engine import check_pmml
from sklearn.base import clone, is_classifier

import whytree

pytestmark = pytest.mark.xdist_group("pmml")
N_CASES = int(os.environ.get("WHYTREE_LIFE_CYCLES", 27))
KINDS = [
    (whytree.AutoTreeClassifier, whytree.AutoTreeRegressor),
    (whytree.DecisionTreeClassifier, whytree.DecisionTreeRegressor),
    (whytree.CHAIDClassifier, whytree.CHAIDRegressor),
]
LEVELS = ["low", "mid", "high", "top"]
POOLS = {
    "amount": pl.Series(np.linspace(-3.7, 41.3, 60)),
    "visits": pl.Series(range(7)),
    "it's <b>": pl.Series(["no", "007", "a, b", "=1+1", 'say "x"', "null?", "年齢", "two\nlines"]),
    "flag": pl.Series([False, True]),
    "grade": pl.Series(LEVELS, dtype=pl.Enum(LEVELS)),
    "day": pl.Series([date(2023, 12, 1) + timedelta(9 * at) for at in range(20)]),
    "moment": pl.Series([datetime(2024, 1, 1) + timedelta(0, 5000.5 * at) for at in range(20)]),
}
DIRECTED = ("amount", "visits", "grade", "day", "moment")
PLANS = {"amount": {"at": [10, 25]}, "visits": {"at": [3]}, "grade": {"at": ["mid"]}}
NUMERIC = ("amount", "visits", "flag")
TARGETS = [["no", "yes"], [True, False], [3, 1, 2], ["a", "=b", "<c>", "d'"]]
TARGETS += ["squared_error", "absolute_error", "poisson", "exposure", "exposure"]
ANSWER_HEADING = "Training: (mean|median|rate|predicted)"
NAMES = ["Refer", "it's", "=SUM(A1)", "<b>x</b>", "no", "7", "a: #b"]


@dataclass
class Job:
    estimator: object
    X: pl.DataFrame
    y: pl.Series
    weights: np.ndarray | None
    rng: np.random.Generator
    directions: dict


def table_of(rng, names):
    """Some of these columns, and a number that depends on them."""
    n_rows = rng.choice([30, 120, 400])
    columns, signal = [], rng.normal(0, 0.4, n_rows)
    for name in rng.permutation(names)[: rng.integers(2, 6)].tolist():
        at = rng.integers(0, len(POOLS[name]), n_rows)
        is_missing = rng.random(n_rows) < rng.choice([0, 0.15])
        columns.append(POOLS[name].gather(pl.Series(at).set(pl.Series(is_missing), None)))
        columns[-1] = columns[-1].alias(name)
        effect = np.sin(at * rng.uniform(1, 6) / len(POOLS[name]))
        signal += np.where(is_missing, rng.normal(), effect) * rng.normal()
    return pl.DataFrame(columns), signal


def target_of(kind, signal, rng):
    if isinstance(kind, list):
        cuts = np.quantile(signal, np.linspace(0.5, 1, len(kind))[:-1])
        return pl.Series("y", kind).gather(np.searchsorted(cuts, signal))
    is_count = kind in ("poisson", "exposure")
    return pl.Series("y", rng.poisson(np.exp(signal.clip(max=3))) if is_count else signal.round(2))


def job_of(seed):
    """With its estimator fitted."""
    rng, kind = np.random.default_rng(seed), TARGETS[seed // 3 % len(TARGETS)]
    X, signal = table_of(rng, NUMERIC if seed % 4 == 0 else list(POOLS))
    y, labels = target_of(kind, signal, rng), kind if isinstance(kind, list) else None
    # CHAID has neither medians nor counts.
    family = KINDS[seed % (3 if labels or kind == "squared_error" else 2)]
    estimator = family[labels is None](max_leaf_nodes=int(rng.integers(2, 12)))
    directed = [name for name in X.columns if name in DIRECTED and len(labels or "") <= 2]
    offered = {
        "costs": labels and {labels[1]: 4},
        "class_weight": labels and ["balanced", {labels[0]: 3}][rng.integers(2)],
        "monotonic_cst": {name: int(rng.choice([-1, 1])) for name in directed[:2]},
        "plan": PLANS.get(X.columns[0], {}) | {"split": X.columns[0]},
    }
    chosen = {name: value for name, value in offered.items() if value and rng.random() < 0.5}
    chosen |= {} if labels else {"criterion": kind.replace("exposure", "poisson")}
    estimator.set_params(**{name: chosen[name] for name in chosen.keys() & estimator.get_params()})
    weights = [None, rng.choice([0, 0.5, 1, 3], len(X)), rng.integers(1, 4, len(X))]
    weights = weights[rng.integers(3)]
    if kind == "exposure":
        weights = rng.choice([0.25, 1, 2.5], len(X))
        table, tree = X.with_columns(y, years=weights), estimator.get_params()
        tree = {name: tree[name] for name in ("max_leaf_nodes", "monotonic_cst", "plan")}
        tree["algorithm"] = "cart" if seed % 2 else "auto"
        estimator = whytree.fit(table, "y", exposure="years", no_scores=True, **tree).model
        X, y = X.select(estimator.feature_names_in_.tolist()), y / weights
    else:
        estimator.fit(X, y, weights)
    return Job(estimator, X, y, weights, rng, estimator.get_params().get("monotonic_cst") or {})


def probes(job):
    """Rows in new combinations, with missing values and an unseen category."""
    columns = [
        POOLS[name].extend_constant(None, 1).sample(60, with_replacement=True, seed=at).alias(name)
        for at, name in enumerate(job.X.columns)
    ]
    return pl.DataFrame(columns).with_columns(pl.col(pl.String).replace("007", "unseen"))


def values(model, X):
    return model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)


def check_directions(job, model):
    rows = probes(job).head(15)
    for name, sign in job.directions.items():
        swept = rows.drop(name).join(POOLS[name].to_frame(name), how="cross", maintain_order="left")
        assert (sign * np.diff(values(model, swept).reshape(len(rows), -1))).min() > -1e-12


def check_shap(model, rows):
    found = whytree.shap_values(model, rows)
    expected = model.predict_proba(rows) if is_classifier(model) else model.predict(rows)
    np.testing.assert_allclose(found.base_values + found.values.sum(axis=1), expected, atol=1e-12)
    unused = np.setdiff1d(range(rows.width), model.tree_.feature)
    assert not found.values[:, unused].any()


def check_sklearn(model, rows):
    try:
        theirs = whytree.to_sklearn(model, rows)
    except whytree.WhytreeError as error:
        assert re.search("categories of|dates of|costs|none of its columns", str(error))
        return
    if theirs.criterion == "absolute_error":
        require_mended_scikit_learn()
    numbers = rows.select(theirs.feature_names_in_.tolist()).cast(pl.Float64)
    # An import needs rows in every leaf, and a refit may leave one empty.
    imported = [whytree.from_sklearn(theirs, numbers)] if model.tree_.weight.all() else []
    for other in (theirs, *imported):
        assert other.predict(numbers).tolist() == model.predict(rows).tolist()
        np.testing.assert_allclose(values(other, numbers), values(model, rows), atol=1e-9)


def check_reasons(model, rows):
    """A row that needs no default branch has its segment's rule."""
    table = whytree.segments(model)
    rules = dict(zip(table["node"], table["rule"], strict=True))
    if len(rows := rows.drop_nulls()):
        assert whytree.reasons(model, rows).tolist() == [rules[at] for at in model.apply(rows)]


def check_workbook(job, model, folder):
    whytree.export_excel(model, folder / "book.xlsx", job.X, job.y, job.weights)
    sheet = openpyxl.load_workbook(folder / "book.xlsx")["Segments"]
    columns = {head: cells[:-1] for head, *cells in sheet.iter_cols(values_only=True)}
    counted = model.apply(job.X)[slice(None) if job.weights is None else job.weights > 0]
    if job.weights is None or job.weights.dtype.kind == "f":
        assert columns["New: rows"] == [(counted == node).sum() for node in columns["Node"]]
    at = [columns["Node"].index(node) for node in model.apply(job.X)]
    if is_classifier(model):
        answers = [columns["Answer"][one] for one in at]
        assert answers == list(map(str, model.predict(job.X).tolist()))
    else:
        [*_, shown] = (head for head in columns if re.match(ANSWER_HEADING, head))
        assert [columns[shown][one] for one in at] == pytest.approx(model.predict(job.X))


def check_report(job, model, page, folder):
    path, rows = folder / "report.html", probes(job)
    path.write_text(whytree.export_html(model, job.X, job.y, job.weights, show_all=True), "utf-8")
    page.goto(path.as_uri())
    if model.get_n_leaves() > 1:
        assert list(map(max, check_form(page, model.model_, rows))) == model.apply(rows).tolist()


def check_one_answer(job, model, engines, folder):
    """Returns the model as its file gives it."""
    rows = probes(job)
    whytree.save(model, folder / "model.json")
    loaded = whytree.load(folder / "model.json")
    assert values(loaded, rows).tolist() == values(model, rows).tolist()
    assert whytree.export_text(loaded, exact=True) == whytree.export_text(model, exact=True)
    assert whytree.reasons(loaded, rows).tolist() == whytree.reasons(model, rows).tolist()
    for row, answer in zip(rows.head(4).to_dicts(), model.predict(rows), strict=False):
        assert whytree.explain(loaded, row).prediction == answer
    check_directions(job, loaded)
    check_python(loaded.model_, rows)
    check_onnx(loaded.model_, rows)
    check_shap(loaded, rows)
    check_sklearn(loaded, rows)
    check_workbook(job, loaded, folder)
    for engine in engines:
        engine.load(rows.cast({pl.Enum: pl.String}))
        found = engine.run(whytree.export_sql(loaded, engine.dialect, "t", leaf=True))
        assert found["prediction"] == model.predict(rows).tolist()
        assert found["leaf"] == model.apply(rows).tolist()
        if model.model_.node_names:
            assert found["segment"] == model.predict_segment(rows).tolist()
    return loaded


def check_plan(job, model, folder):
    """The plan's file gives the same rules and names."""
    (folder / "plan.yaml").write_text(whytree.export_plan(model), "utf-8")
    again = clone(model).set_params(plan=folder / "plan.yaml").fit(job.X, job.y, job.weights)
    rows = probes(job)
    assert again.predict_segment(rows).tolist() == model.predict_segment(rows).tolist()
    assert again.apply(rows).tolist() == model.apply(rows).tolist()
    return again


def edited(job, model):
    editor = whytree.edit(model, job.X, job.y, job.weights)
    np.testing.assert_allclose(values(editor.model, job.X), values(model, job.X), atol=1e-12)
    for action in job.rng.choice(["split", "split", "prune", "grow", "name", "name"], 6):
        node = int(job.rng.integers(editor.model.tree_.node_count))
        if action == "name":
            editor.name(node, NAMES[job.rng.integers(len(NAMES))])
        elif action != "split":
            getattr(editor, action)(node)
        elif rivals := list(editor.candidates(node)):
            editor.split(node, rivals[job.rng.integers(len(rivals))].column)
    return editor.model


def refitted(job, model):
    """On rows that miss one leaf, and with another relation to the target."""
    leaves = model.apply(job.X)
    kept = (leaves != leaves[0]) | (leaves == leaves[0]).all()
    X, y = job.X.filter(kept), job.y.shuffle(0).filter(kept)
    exposure = (
        pl.Series(job.weights).shuffle(0).filter(kept) if model.model_.target.exposure else None
    )
    fresh = whytree.refit(model, X, y, exposure)
    assert fresh.apply(probes(job)).tolist() == model.apply(probes(job)).tolist()
    table = whytree.segments(fresh)
    assert table["rows"].sum() == len(X)
    json.dumps(whytree.evaluate(fresh, job.X, job.y, job.weights).to_dict(), allow_nan=False)
    return fresh


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


@pytest.mark.parametrize("seed", range(N_CASES))
def test_each_stage_gives_one_answer(seed, engine_for, jpmml, page, tmp_path):
    job = job_of(seed)
    first, second = job.estimator, edited(job, job.estimator)
    for model in (first, second):
        check_plan(job, model, tmp_path)
        check_shap(model, probes(job))
        check_reasons(model, job.X if job.weights is None else job.X.filter(job.weights > 0))
    engines = [engine_for("duckdb"), engine_for("sqlite")]
    for model in (second, refitted(job, second)):
        loaded = check_one_answer(job, model, engines, tmp_path)
        check_pmml(jpmml, loaded.model_, probes(job).cast({pl.Enum: pl.String}))
        check_report(job, loaded, page, tmp_path)
