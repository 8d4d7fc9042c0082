"""`validate` of a fit, through Python, the command and Dask."""

import numpy as np
import pandas as pd
import pytest
from commands import attempt, refusal
from commands import whytree as command
from made_up import loans
from pytest import approx
from sklearn.metrics import roc_auc_score

import whytree
from whytree import WhytreeError

CART = {"target": "y", "algorithm": "cart", "max_leaf_nodes": 5}


@pytest.fixture(autouse=True)
def tables(folder):
    for seed, name in enumerate(["dev.csv", "later.csv"]):
        loans(seed).to_csv(name, index=False)


def test_every_interface_validates_the_saved_tree(fit):
    result = fit(loans(0), **CART, costs={"bad": 3}, validate="later.csv", save="m.json")
    found, model, later = result["scores"]["validation"], whytree.load("m.json"), loans(1)
    assert found["auc"] == approx(
        roc_auc_score(later["y"] == "bad", model.predict_proba(later)[:, 0])
    )
    assert found["training"]["ks"] == approx(result["scores"]["training"]["ks"])
    bad = (later["y"] == "bad").groupby(model.apply(later)).sum()
    assert {one["node"]: one["new_events"] for one in found["segments"]} == bad.to_dict()
    saved = command("evaluate m.json later.csv --json").json
    assert saved["training"] == approx(found["training"])
    assert (saved["psi"], saved["cost"]) == approx((found["psi"], found["cost"]))


def test_a_frame_is_validated_and_a_number_has_quartiles_in_both_samples():
    dev, later = (loans(seed).drop(columns="y") for seed in (0, 1))
    result = whytree.fit(dev, "income", validate=later, max_leaf_nodes=3, no_scores=True)
    table = pd.DataFrame(result.to_dict()["scores"]["validation"]["segments"]).set_index("node")
    for name, rows in (("median", dev), ("new_median", later)):
        medians = rows["income"].groupby(result.model.apply(rows)).median()
        assert table[name].to_dict() == approx(medians.to_dict())
    assert "  validation " in str(result)
    assert any("Validation: Dropped" in note for note in result.notes)


def test_groups_widen_the_intervals_alike_through_every_interface(fit):
    dev, later = (loans(seed).rename_axis("branch").reset_index() for seed in (0, 1))
    later.to_csv("once.csv", index=False)
    pd.concat([later] * 4).to_csv("often.csv", index=False)
    once, often = (
        fit(pd.concat([dev] * 3), **CART, group="branch", validate=path)["scores"]["validation"]
        for path in ("once.csv", "often.csv")
    )
    for name in ("rate_low", "new_rate_low"):
        ends = ([row[name] for row in one["segments"]] for one in (once, often))
        assert next(ends) == pytest.approx(next(ends), abs=0.006)
    assert often["auc_error"] == pytest.approx(once["auc_error"], rel=0.01)
    assert not any("not at hand" in one for one in once["cautions"])


def test_counts_are_the_expanded_tables():
    def validated(**options):
        return whytree.fit("dev.csv", **CART, validate="later.csv", **options).scores.validation

    tables = {"dev.csv": loans(0, 300), "later.csv": loans(1, 300)}
    for name, table in tables.items():
        table.assign(n=table.index % 3 + 1).to_csv(name, index=False)
    counted = validated(count="n", save="m.json")
    by_flag = command("evaluate m.json later.csv --weight n --json").json
    for name, table in tables.items():
        table.loc[table.index.repeat(table.index % 3 + 1)].to_csv(name, index=False)
    assert str(counted).partition("Validation")[0] == str(validated()).partition("Validation")[0]
    assert by_flag["intervals"]["auc"] == approx(counted.intervals["auc"])


def test_the_fits_weights_are_used_where_the_table_has_them():
    weights = np.random.default_rng(0).random(800) * 1000
    dev, later = (loans(seed).assign(w=weights) for seed in (0, 1))
    result = whytree.fit(dev, **CART, weight="w", validate=later)
    chances, found = result.model.predict_proba(later)[:, 0], result.scores.validation
    assert found.auc == approx(roc_auc_score(later["y"] == "bad", chances, sample_weight=weights))
    assert found.stability.table()["new_weight"].sum() == approx(
        weights.sum() ** 2 / (weights**2).sum()
    )
    unweighted = whytree.fit(dev, **CART, weight="w", validate="later.csv")
    assert 'Validation: The fit weighed its rows by "w".' in " ".join(unweighted.notes)


def test_mistakes():
    assert "--validate names absent.csv, which is not" in refusal(
        "fit dev.csv --validate absent.csv"
    )
    assert "also an input" in refusal("fit dev.csv --validate later.csv --save later.csv")
    assert "only one table" in refusal("fit - --validate -")
    with pytest.raises(WhytreeError, match=r'In the table of validate: .*"y"'):
        whytree.fit("dev.csv", **CART, validate=loans(1).drop(columns="y"))
    with pytest.raises(WhytreeError, match="a frame that holds the target"):
        whytree.fit("dev.csv", **CART, validate=0.3)


def test_a_class_that_training_never_had_is_named():
    later = loans(1)
    later.loc[: len(later) // 10 - 1, "y"] = "pending"
    result = whytree.fit("dev.csv", **CART, validate=later, no_scores=True)
    caution = 'Training never had the class "pending", which 10% of the validation rows have.'
    assert caution in str(result)
    assert caution in " ".join(result.to_dict()["scores"]["validation"]["cautions"])


def test_a_bad_cell_is_not_to_be_mended_by_skipping_a_training_row():
    later = loans(1).astype({"income": object})
    later.loc[7, "income"] = "abc"
    later.to_csv("later.csv", index=False)
    words = attempt("fit dev.csv --json -t y --split income --no-scores --validate later.csv").err
    assert "row 9" in words and "--skip-rows applies only to the training table" in words


def test_a_table_without_outcomes_is_told_so():
    with pytest.raises(WhytreeError, match='no row has a value of "y"'):
        whytree.fit("dev.csv", **CART, validate=loans(1).assign(y=None), no_scores=True)
