"""Intervals and flags where rows come in groups, or events in clusters."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import whytree

PLAN = {"split": "x", "at": [0.5, 1.5, 2.5], "then": {"leaf": True}}
MEANS = np.array([0.2, 0.2, 0.3, 0.5])
FITS = {
    "rate": {"target_class": 1},
    "mean": {"task": "regression"},
    "median": {"criterion": "absolute_error"},
    "count": {"criterion": "poisson"},
    "incidence": {"exposure": "years"},
}


def customers(kind, seed, n_groups=200, size=10):
    """Each has one x, and a level of its own about the mean of that."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(n_groups), size)
    mean, years = MEANS[np.arange(n_groups) % 4], rng.uniform(0.2, 1, len(group))
    if kind == "rate":
        y = rng.binomial(1, rng.beta(2 * mean, 2 - 2 * mean)[group])
    elif kind in ("mean", "median"):
        y = rng.normal(rng.normal(mean)[group])
    else:
        y = rng.poisson(rng.gamma(mean / 4, 4)[group] * (years if kind == "incidence" else 1))
    return pl.DataFrame({"who": group, "x": group % 4, "years": years, "y": y})


def fitted(kind, table, **options):
    options = FITS[kind] | {"features": ["x"], "algorithm": "cart", "plan": PLAN} | options
    return whytree.fit(table, "y", no_scores=True, **options)


def outcomes(kind, table):
    years = table["years"]
    return (table, table["y"] / years, years) if kind == "incidence" else (table, table["y"])


def bounds(segments, kind, prefix=""):
    name = {"count": "mean", "incidence": "rate"}.get(kind, kind)
    return (segments.sort("node")[f"{prefix}{name}_{end}"].to_numpy() for end in ("low", "high"))


def robust_errors(kind, table):
    """The sandwich estimate for each leaf's ratio of two sums."""
    size = pl.col("years").sum() if kind == "incidence" else pl.len()
    for _, leaf in table.sort("x").group_by("x", maintain_order=True):
        y, n = leaf.group_by("who").agg(pl.col("y").sum(), size)[:, 1:].to_numpy().T
        yield np.sqrt(((y - n * y.sum() / n.sum()) ** 2).sum() * len(y) / (len(y) - 1)) / n.sum()


@pytest.mark.parametrize("kind", ["rate", "mean", "count", "incidence"])
def test_intervals_are_the_cluster_robust_ones_by_every_route(kind, tmp_path):
    old, new = customers(kind, 0, 6000, 6), customers(kind, 1, 8000, 3)
    result = fitted(kind, old, group="who", validate=new, save=tmp_path / "model.json")
    saved = whytree.load(tmp_path / "model.json")
    tables = (
        result.scores.validation.stability.table(),
        whytree.segments(saved, *outcomes(kind, new)),
    )
    refitted = whytree.segments(whytree.refit(saved, *outcomes(kind, new)))
    cases = [(one, *pair) for one in tables for pair in (("", old), ("new_", new))]
    for segments, prefix, rows in [*cases, (refitted, "", new)]:
        low, high = bounds(segments, kind, prefix)
        expected = 2 * norm.ppf(0.975) * np.fromiter(robust_errors(kind, rows), float)
        assert high - low == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "size"), [("rate", 10), ("mean", 10), ("median", 10), ("count", 1), ("incidence", 1)]
)
def test_intervals_cover_and_a_stable_tree_is_seldom_flagged(kind, size):
    shape, options = (2000 // size, size), {"group": "who"} if size > 1 else {}
    model = fitted(kind, customers(kind, 0, *shape), **options).model
    n_covered = n_flagged = 0
    for seed in range(1, 41):
        old, new = (outcomes(kind, customers(kind, one, *shape)) for one in (seed, 100 + seed))
        segments = whytree.segments(whytree.refit(model, *old), *new)
        low, high = bounds(segments, kind, "new_")
        n_covered += np.sum((low <= MEANS) & (high >= MEANS))
        n_flagged += segments["flags"].str.contains("moved").any()
    # With independent rows supposed, about 110 cover and 28 are flagged.
    assert n_covered >= 144 and n_flagged <= 6


def test_counts_that_vary_less_than_poisson_keep_the_exact_interval():
    table = pl.DataFrame({"x": [0, 1, 2, 3] * 10, "years": 1.0, "y": 1})
    low, high = bounds(whytree.segments(fitted("incidence", table).model), "incidence")
    # R's poisson.test(10, 10).
    assert (low[0], high[0]) == pytest.approx((0.4795389, 1.8390356))


def test_the_trees_text_has_the_wider_interval():
    model = fitted("incidence", customers("incidence", 0), group="who").model
    low, high = bounds(whytree.segments(model), "incidence")
    assert f"{low[3]:.4g} to {high[3]:.4g}" in whytree.export_text(model)


def test_neighbours_are_compared_within_the_groups_that_they_share():
    def shops(seed):
        rng = np.random.default_rng(seed)
        shop, x = rng.integers(0, 15, 6000), rng.integers(0, 4, 6000)
        return pl.DataFrame(
            {"who": shop, "x": x, "y": rng.normal(3 * rng.normal(size=15)[shop] + x)}
        )

    scores = fitted("mean", shops(0), group="who", validate=shops(1)).scores.validation
    low, high = bounds(scores.stability.table(), "mean", "new_")
    assert np.all(high[:-1] > low[1:]) and not scores.stability.flags


def test_rows_without_the_column_are_supposed_to_be_grouped_as_the_fits_were():
    old, new = customers("rate", 0), customers("rate", 1)
    model = fitted("rate", old, group="who").model
    known, supposed = (whytree.evaluate(model, X, new["y"]) for X in (new, new.drop("who")))
    assert "not at hand" in str(supposed) and "not at hand" not in str(known)
    widths = [np.ptp([*bounds(one.stability.table(), "rate", "new_")]) for one in (known, supposed)]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)
    assert supposed.auc_error == pytest.approx(known.auc_error, rel=0.2)
    with pytest.raises(whytree.WhytreeError, match="Give X the column"):
        whytree.edit(model, old.drop("who"), old["y"])


def test_copies_tell_no_more_than_their_originals():
    def rows(seed):
        table = customers("rate", seed, 1200, 1).drop("who")
        return table.with_columns(other=np.random.default_rng(seed).normal(size=1200))

    old, new = rows(0), rows(1)
    options = {"algorithm": "cart", "plan": PLAN}
    once, copied = (
        whytree.fit(pl.concat([old] * n), "y", validate=pl.concat([new] * m), **options)
        for n, m in ((1, 1), (3, 5))
    )
    for prefix in ("", "new_"):
        one, other = (
            np.array([*bounds(result.scores.validation.stability.table(), "rate", prefix)])
            for result in (once, copied)
        )
        assert other == pytest.approx(one, abs=0.002)


def test_an_edit_keeps_the_groups():
    table = customers("rate", 0)
    model = fitted("rate", table, group="who").model
    edited = whytree.edit(model, table, table["y"]).name(1, "Low").model
    assert whytree.segments(edited)["rate_low"].to_list() == pytest.approx(
        whytree.segments(model)["rate_low"].to_list()
    )


@pytest.mark.parametrize(("most_cells", "tolerance"), [(10**6, 1e-9), (2000, 0.05)])
def test_groups_may_straddle_partitions_and_be_too_many_to_keep(most_cells, tolerance, monkeypatch):
    monkeypatch.setattr("whytree.algorithms.dispersion._MOST_CELLS", most_cells)
    model = fitted("rate", customers("rate", 0), group="who").model
    new = customers("rate", 1, 4000, 5).sample(fraction=1, shuffle=True, seed=0).to_pandas()
    whole, parted = (
        np.subtract(*bounds(whytree.segments(model, X, X["y"]), "rate", "new_"))
        for X in (new, dd.from_pandas(new.reset_index(drop=True), npartitions=3))
    )
    assert parted == pytest.approx(whole, rel=tolerance)


def test_a_count_of_nothing_is_as_a_row_left_out():
    table = customers("rate", 0).with_columns(n=pl.int_range(pl.len()) % 3)
    model = fitted("rate", table, group="who", count="n").model
    tables = table, table.filter(pl.col("n") > 0)
    given, kept = (whytree.evaluate(model, one, one["y"], one["n"]) for one in tables)
    assert given.auc_error == pytest.approx(kept.auc_error)


def test_an_edit_scales_weights_that_hold_counts_to_the_effective_sample():
    table = customers("rate", 0).with_columns(n=pl.int_range(pl.len()) % 3 + 1)
    table = table.with_columns(w=pl.col("years") * 1000)
    weights = (table["w"] * table["n"]).to_numpy()
    model = fitted("rate", table, weight="w", count="n").model
    edited = whytree.edit(model, table, table["y"], weights).model
    kish = weights.sum() ** 2 / (weights**2).sum()
    assert whytree.segments(edited)["weight"].sum() == pytest.approx(kish)


def test_an_estimator_that_finds_groups_widens_its_intervals_too():
    table = customers("rate", 0)
    X = table.select("x", customer_id=pl.format("C{}", "who"))
    model = whytree.AutoTreeClassifier(plan=PLAN).fit(X, table["y"])
    low, high = bounds(whytree.segments(model, target_class=1), "rate")
    errors = [*robust_errors("rate", table)]
    assert (high - low) / 2 / norm.ppf(0.975) == pytest.approx(errors, rel=0.2)


def test_a_later_file_may_write_its_groups_in_any_way(tmp_path):
    old, new = customers("rate", 0), customers("rate", 1)
    new.with_columns(pl.col("who").cast(str).replace("7", "A7")).write_csv(tmp_path / "later.csv")
    lettered, numbered = (
        fitted("rate", old, group="who", validate=later).scores.validation
        for later in (tmp_path / "later.csv", new)
    )
    assert lettered.auc_error == pytest.approx(numbered.auc_error)


def test_one_leaf_has_a_lift_of_one_and_no_interval():
    table = customers("rate", 0)
    scores = whytree.evaluate(fitted("rate", table, plan={"leaf": True}), table, table["y"])
    assert scores.lift == pytest.approx(1) and np.isnan(scores.intervals["lift"]).all()


def test_copies_are_found_in_an_array_too():
    table = customers("rate", 0, 600, 1)
    X, y = table[["x", "years"]].to_numpy(), table["y"].to_numpy()
    model = whytree.AutoTreeClassifier(plan=PLAN | {"split": 0}).fit(X.repeat(3, 0), y.repeat(3))
    once, copied = (whytree.evaluate(model, X.repeat(n, 0), y.repeat(n)) for n in (1, 5))
    assert copied.accuracy_error == pytest.approx(once.accuracy_error, rel=0.01)


@pytest.mark.parametrize("kind", ["rate", "mean"])
def test_the_scores_intervals_allow_for_groups_that_are_scattered_over_partitions(kind):
    table = customers(kind, 1).sample(fraction=1, shuffle=True, seed=0)
    model = fitted(kind, customers(kind, 0), group="who").model
    parts = dd.from_pandas(table.to_pandas(), npartitions=10)
    error = whytree.evaluate(model, parts, parts["y"]).skill_error
    apart = whytree.evaluate(fitted(kind, customers(kind, 0)), table, table["y"]).skill_error
    distance = table.select("who", pl.col("y") - pl.col("y").mean())
    by_group = distance.group_by("who").sum()["y"]
    design_effect = (by_group**2).sum() / (distance["y"] ** 2).sum() * 200 / 199
    assert error == pytest.approx(apart * design_effect**0.5)
