import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import whytree as command
from pytest import approx
from scipy.stats import binomtest, poisson
from sklearn.metrics import mean_poisson_deviance
from tables import EXAMPLES

import whytree

DEV, LATER = (EXAMPLES / "claims" / name for name in ("dev.csv", "later.csv"))
RPART = pd.read_csv(Path(__file__).with_name("rpart_poisson.csv"))
"""From rpart 4.1.19, by rpart_poisson.R."""


def fitted(data=DEV, **options):
    return whytree.fit(data, "claims", exposure="years", no_scores=True, **options)


@pytest.fixture(scope="module")
def result():
    return fitted(algorithm="cart", max_leaf_nodes=5, validate=LATER)


@pytest.mark.parametrize(("depth", "least"), RPART.groupby(["depth", "least"]).groups)
def test_every_node_is_rparts(depth, least):
    tree = fitted(algorithm="cart", max_depth=depth, min_samples_leaf=least).model_.tree
    rate = tree.outcome[:, 0]
    ours = [tree.n_rows, (rate * tree.weight).round(), rate, 2 * tree.impurity * tree.weight]
    theirs = RPART.query("depth == @depth and least == @least")
    theirs = theirs[["rows", "events", "rate", "deviance"]].to_numpy().tolist()
    assert np.array(sorted(zip(*ours, strict=True))) == approx(np.array(sorted(theirs)))


def test_segments_give_events_exposure_and_an_exact_interval(result):
    table = result.scores.validation.stability.table()
    for prefix, path in (("", DEV), ("new_", LATER)):
        rows = pd.read_csv(path)
        sums = rows.groupby(result.model.apply(rows))[["claims", "years"]].sum()
        events, years = sums.loc[table["node"].to_list()].to_numpy().T
        names = ("events", "exposure", "rate", "rate_low", "rate_high")
        *figures, low, high = (table[prefix + name].to_numpy() for name in names)
        assert np.array(figures) == approx(np.array([events, years, events / years]))
        # These counts are Poisson's, so only chance widens an interval, and not by much.
        tails = np.array([poisson.sf(events - 1, low * years), poisson.cdf(events, high * years)])
        assert tails.max(axis=1) == approx(0.025) and tails.min() > 0.01


def test_the_scores_give_the_deviance_explained(result):
    dev, later = pd.read_csv(DEV), pd.read_csv(LATER)
    own, constant = (
        mean_poisson_deviance(later["claims"], rate * later["years"])
        for rate in (result.model.predict(later), dev["claims"].sum() / dev["years"].sum())
    )
    given = later, later["claims"] / later["years"], later["years"]
    for scores in (result.scores.validation, whytree.evaluate(result.model, *given)):
        assert scores.explained == approx(1 - own / constant)
        assert scores.deviance == approx(own / later["years"].mean())
        assert scores.stability.old_scores.explained == approx(result.scores.training.explained)


def test_a_rate_that_moved_is_flagged_about_as_the_exact_test_would(result):
    later = pd.read_csv(LATER)
    leaf = result.model.apply(later)
    years = later["years"] * np.where(leaf == leaf[0], 0.7, 1)
    stability = whytree.evaluate(result.model, later, later["claims"] / years, years).stability
    [flag] = [flag for flag in stability.flags if flag.kind == "moved"]
    assert (flag.nodes, flag.label) == ((leaf[0],), "moved up")
    old, new = ((one.total[leaf[0]], one.weight[leaf[0]]) for one in (stability.old, stability.new))
    exact = binomtest(round(new[0]), round(old[0] + new[0]), new[1] / (old[1] + new[1])).pvalue
    assert np.log(flag.p_value) == approx(np.log(exact), rel=0.1)


def test_counts_that_were_not_divided_are_refused(result):
    later = pd.read_csv(LATER)
    for weights in (None, later["years"]):
        with pytest.raises(whytree.WhytreeError, match='"claims" ÷ "years" as y'):
            whytree.evaluate(result.model, later, later["claims"], weights)
    with pytest.raises(whytree.WhytreeError, match='"years" as sample_weight'):
        whytree.segments(result.model, later)


def test_the_report_describes_rates_and_not_shares(tmp_path):
    fitted(max_depth=1, validate=LATER, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Share of exposure taken" in page and "interval of a Poisson count" in page
    assert "Wilson" not in page


def test_a_saved_model_finds_its_exposure_in_later_tables(result, tmp_path):
    saved, fresh, renamed = (tmp_path / name for name in ("m.json", "new.json", "later.csv"))
    whytree.save(result, saved)
    later = pd.read_csv(LATER)
    later.rename(columns={"years": "cover"}).to_csv(renamed, index=False)
    for given in ([LATER], [renamed, "--exposure", "cover"]):
        scores = json.loads(command("evaluate --json", *map(str, [saved, *given])).out)
        assert scores["explained"] == approx(result.scores.validation.explained)
    command("refit", *map(str, [saved, LATER, "--save", fresh]))
    model = whytree.load(fresh)
    sums = later.groupby(model.apply(later))[["claims", "years"]].transform("sum")
    assert model.predict(later) == approx(sums["claims"] / sums["years"])
    assert "A rate is claims per unit of years." in whytree.export_text(model)


@pytest.mark.parametrize("kind", ["tree", "gains", "boundary"])
def test_a_saved_model_is_drawn(result, kind, tmp_path):
    saved, picture = tmp_path / "m.json", tmp_path / "plot.svg"
    whytree.save(result, saved)
    command(f"plot --kind {kind} -o", *map(str, [picture, saved, *[LATER] * (kind != "tree")]))
    words = {"tree": "239 events", "gains": "Share of exposure", "boundary": "3,000 rows"}
    assert words[kind] in picture.read_text("utf-8")


def test_a_cluster_grows_the_same_tree(result):
    dask = pytest.importorskip("dask.dataframe")
    frame = dask.from_pandas(pd.read_csv(DEV), npartitions=3)
    distant = fitted(frame, algorithm="cart", max_leaf_nodes=5)
    assert whytree.export_text(distant) == whytree.export_text(result)


def test_the_default_tree_finds_the_rates_that_made_the_claims():
    later = pd.read_csv(LATER)
    model = fitted().model
    true = 0.1 * np.where(later["age"] <= 25, 3, 1) * (1 + later["area"].isin(["city", "suburb"]))
    true *= 1 + ((later["power"] > 150) & (later["age"] <= 40))
    assert model.get_n_leaves() <= 10
    assert np.median(abs(model.predict(later) / true - 1)) < 0.05


@pytest.mark.parametrize(
    ("change", "options", "fault"),
    [
        ({"claims": -1}, {}, 'Row 1, column "claims": a count of events cannot be -1'),
        ({"claims": 0}, {}, "a positive sum"),
        ({"claims": "some"}, {}, "counts events"),
        ({"years": -1.0}, {}, "an exposure from 0"),
        ({"years": 0.0}, {}, "an exposure above zero"),
        ({}, {"weight": "age"}, "already weighs each row"),
        ({}, {"algorithm": "chaid"}, "Use auto or cart"),
        ({}, {"criterion": "absolute_error"}, "needs poisson"),
        ({}, {"task": "classification"}, "makes the target a count"),
        ({}, {"features": ["years"]}, "can be only one of"),
    ],
)
def test_what_cannot_be_a_rate_is_refused(change, options, fault):
    with pytest.raises(whytree.WhytreeError, match=fault):
        fitted(pd.read_csv(DEV).head(100).assign(**change), **options)


def test_counts_that_are_taken_for_classes_get_advice_on_counts_and_not_on_costs():
    claims = np.random.default_rng(0).poisson(0.3, 500)
    notes = " ".join(whytree.fit(pd.DataFrame({"x": 1.0, "claims": claims}), no_scores=True).notes)
    assert "exposure" in notes and "costs" not in notes
