"""On real worker processes, and through the command."""

import gzip
import os
import signal
import socket
import sys
import time

import dask.dataframe as dd
import numpy as np
import polars as pl
import psutil
import pytest
from commands import refusal, started, whytree
from partitioned import assert_same_model, mixed_table
from polars.testing import assert_frame_equal

from whytree import DecisionTreeClassifier, DecisionTreeRegressor, fit, load
from whytree.cluster import connecting
from whytree.cluster.rows import ClusterRows
from whytree.data.reading import source


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def on(workers):
    return f"--cluster {workers.scheduler_address}"


def test_validating_and_refitting_are_as_in_memory(on):
    X, targets = mixed_table(900)
    table = X.drop(columns="use").assign(y=targets["number"])
    table[:300].to_parquet("dev.parquet")
    table[300:].to_parquet("later.parquet")
    for at in (1, 2):
        table[300 * at : 300 * at + 300].to_parquet(f"part{at}.parquet")
    line = (
        f"fit dev.parquet -a cart --max-depth 2 --save m.json --json --validate part*.parquet {on}"
    )
    validated = whytree(line).json["scores"]["validation"]
    assert validated["r2"] == pytest.approx(
        whytree("evaluate m.json later.parquet --json").json["r2"]
    )
    for command in ("segments m.json {}", "refit m.json {}"):
        apart = whytree(command.format(f"part*.parquet {on}")).out
        assert apart == whytree(command.format("later.parquet")).out
    whytree(f"refit m.json part*.parquet --save new.json {on}")
    means = table["y"][300:].groupby(load("m.json").apply(X[300:])).transform("mean")
    assert load("new.json").predict(X[300:]) == pytest.approx(means.to_numpy())


@pytest.mark.parametrize(
    ("kind", "target"), [(DecisionTreeClassifier, "four"), (DecisionTreeRegressor, "number")]
)
def test_a_worker_killed_mid_fit_changes_nothing(client, folder, monkeypatch, kind, target):
    X, targets = mixed_table(4000)
    X = X.drop(columns="use")
    dd.from_pandas(X.assign(y=targets[target]), npartitions=6).to_parquet(folder / "rows")
    client.wait_for_workers(2)
    pids, levels, partition = client.run(os.getpid), [], ClusterRows.partition

    def divide_and_kill(rows, splits):
        levels.append(splits)
        if len(levels) == 3:
            holders = [
                one for one, keys in client.has_what().items() if "_partitioned" in str(keys)
            ]
            os.kill(pids.pop(holders[0]), signal.SIGKILL)
        return partition(rows, splits)

    monkeypatch.setattr(ClusterRows, "partition", divide_and_kill)
    frame = dd.read_parquet(folder / "rows")
    ours = kind(max_depth=6).fit(frame.drop(columns="y"), frame["y"])
    assert (len(pids), len(levels)) == (1, 6)
    assert_same_model(ours, kind(max_depth=6).fit(X, targets[target]))
    del frame
    deadline = time.monotonic() + 20
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(client.has_what().values()), "a fit must leave nothing on the workers"


def write_messy_files(folder):
    """One table as `whole.csv`, and as files that each show only a part of how it is written."""
    rng = np.random.default_rng(0)
    n_rows, part = 900, np.repeat(np.arange(3), 300)
    answer = np.where(rng.random(n_rows) < 0.5, "No", np.array(["yes", "Yes", "Yes"])[part])
    income = rng.integers(1, 40, n_rows)
    table = pl.DataFrame(
        {
            "customer id": np.arange(n_rows),
            "answer": answer,
            "income": [f"${value}" if at % 9 else "?" for at, value in enumerate(income)],
            "region": np.where(part == 0, "NA", rng.choice(["EU", "APAC"], n_rows)),
            "late": [None if at < 300 else at % 4 for at in range(n_rows)],
            "w": rng.integers(0, 3, n_rows),
            "y": np.where((answer == "No") * 9 + income + rng.normal(0, 6, n_rows) > 25, "a", "b"),
        }
    ).with_columns(y=pl.when(pl.col("customer id") % 50 > 0).then("y"))
    table.write_csv(folder / "whole.csv")
    (folder / "parts").mkdir()
    for at in range(3):
        table[300 * at : 300 * (at + 1)].write_csv(folder / f"parts/{at + 1}.csv")
    table[:0].write_csv(folder / "parts/0.csv")
    (folder / "parts/4.csv").touch()
    (folder / "parts/_SUCCESS").write_text("done")
    for leftover in ("_temporary/0", "_delta_log", ".staging"):
        (folder / "parts" / leftover).mkdir(parents=True)
        table[:50].write_csv(folder / "parts" / leftover / "1.csv")


@pytest.mark.parametrize(
    "options",
    ["-a cart --max-depth 5", "-a id3 --weight w --max-depth 3", "-a chaid --target income"],
)
def test_files_give_the_model_of_the_joined_file(folder, on, options):
    write_messy_files(folder)
    expected = whytree(f"fit whole.csv {options} --save whole.json --json").json
    ours = whytree(f"fit parts/*.csv {options} --save parts.json --json {on}").json
    assert_same_model(load("parts.json"), load("whole.json"))
    for key in ("rows", "identifiers", "gaps", "features", "tree"):
        assert ours[key] == expected[key]
    for key, score in expected["scores"]["training"].items():
        if isinstance(score, float):
            assert ours["scores"]["training"][key] == pytest.approx(score)
    assert 0.12 < ours["scores"]["unseen"]["rows"] / ours["rows"] < 0.28


def test_predict_and_evaluate_as_for_the_joined_file(folder, on):
    write_messy_files(folder)
    whytree("fit whole.csv -a c45 --save m.json --no-scores")
    asked = "--proba --reason --leaf"
    expected = whytree(f"predict m.json whole.csv {asked}").out
    assert whytree(f"predict m.json parts {asked} {on}").out == expected
    whytree(f"predict m.json parts {asked} {on} -o ours.csv.gz")
    assert gzip.decompress((folder / "ours.csv.gz").read_bytes()).decode() == expected
    whytree(f"predict m.json parts {on} -o ours.parquet")
    whytree("predict m.json whole.csv -o expected.parquet")
    assert_frame_equal(pl.read_parquet("ours.parquet"), pl.read_parquet("expected.parquet"))
    ours = whytree(f"evaluate m.json parts --weight w {on}")
    assert ours.out == whytree("evaluate m.json whole.csv --weight w").out
    assert "Dropped 18 rows" in ours.err


def test_python_fits_files_and_frames_on_a_cluster_and_keeps_groups_together(folder, workers):
    rng = np.random.default_rng(0)
    customer = rng.permutation(np.arange(2400) // 8)
    own = pl.DataFrame({"x": np.arange(300) % 250, "y": rng.choice(["a", "b"], 300)})
    table = own[customer].insert_column(0, pl.Series("Customer No", customer))
    for at, part in enumerate(table.iter_slices(700)):
        part.write_parquet(f"{at}.parquet")
    expected = fit(table, algorithm="cart").to_dict()
    for data in ("*.parquet", table):
        ours = fit(data, algorithm="cart", cluster=workers.scheduler_address)
        assert ours.to_dict()["tree"] == expected["tree"]
        assert ours.scores.unseen.n_rows % 8 == 0
        assert ours.scores.unseen.accuracy < 0.7 < ours.scores.training.accuracy


def test_mistakes_name_their_file(folder, on):
    good = pl.DataFrame({"x": [1.0, 2.0, 3.0], "y": [0.0, 1.0, 1.0]})
    good.write_parquet("a.parquet")
    whytree(f"fit *.parquet -a cart --save m.json {on}")
    assert load("m.json").classes_.tolist() == [0, 1]
    good.with_columns(x=pl.lit("word")).write_parquet("b.parquet")
    assert "numbers in a.parquet, but text in b.parquet" in refusal(f"fit *.parquet {on}")
    assert "b.parquet" in refusal(f"predict m.json *.parquet -o out.csv {on}")
    assert not (folder / "out.csv").exists()
    good.drop("x").write_parquet("b.parquet")
    assert "b.parquet" in refusal(f"fit *.parquet {on}")
    (folder / "b.parquet").write_bytes((folder / "a.parquet").read_bytes()[:-20])
    assert "b.parquet is a damaged Parquet file" in refusal(f"fit *.parquet {on}")


def test_refusals_that_need_no_cluster(folder, monkeypatch):
    (folder / "a.csv").write_text("x,y\n1,a\n2,b\n")
    whytree("fit a.csv -a cart --save m.json")
    monkeypatch.setattr(connecting, "connected", None)
    assert "subtree raising" in refusal("fit a.csv -a c45 --cluster local")
    assert "No file matches" in refusal("fit *.parquet --cluster local")
    assert "add --cluster local" in refusal("fit *.csv")
    assert "standard input" in refusal("fit - --cluster local")
    assert "--max-bins must be" in refusal("fit a.csv --max-bins 1 --cluster local")
    assert "is also an input" in refusal("predict m.json *.csv -o a.csv --cluster local")
    assert "in parts" in refusal("predict m.json a.csv -o out.xlsx --cluster local")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install '.[dask]'" in refusal("fit a.csv --cluster local")


def test_an_address_where_no_scheduler_answers(folder, monkeypatch):
    (folder / "a.csv").write_text("x,y\n1,a\n2,b\n")
    monkeypatch.setattr(connecting, "PATIENCE", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "No Dask scheduler answers" in refusal(f"fit a.csv --cluster {address}")


@pytest.mark.parametrize("name", ["big.csv", "big.parquet"])
def test_a_file_too_large_for_memory_points_to_the_cluster(monkeypatch, name):
    table = pl.DataFrame({"x": np.zeros(20_000), "y": np.zeros(20_000)})
    (table.write_csv if name.endswith("csv") else table.write_parquet)(name)
    monkeypatch.setattr(source, "SMALL", 0)
    monkeypatch.setattr(source, "machine_memory", lambda: 100_000)
    assert "--cluster local" in refusal(f"fit {name}")


def test_a_local_cluster_listens_on_loopback_alone_and_ends_with_the_command(folder):
    write_messy_files(folder)
    arguments = "-m whytree fit parts --max-depth 2 --cluster local --report page.html"
    listening, children = set(), set()
    with started([sys.executable, *arguments.split()], text=True) as command:
        parent = psutil.Process(command.pid)
        while command.poll() is None:
            try:
                children |= set(parent.children())
                sockets = [one for each in (parent, *children) for one in each.net_connections()]
                listening |= {one.laddr.ip for one in sockets if one.status == "LISTEN"}
            except psutil.Error:
                pass
            time.sleep(0.2)
        out, err = command.communicate()
    assert command.returncode == 0, err
    assert "cuts fall between bins" in out
    assert "distributed" not in err
    assert (folder / "page.html").exists()
    assert listening == {"127.0.0.1"}
    _, alive = psutil.wait_procs(children, timeout=5)
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in alive)


@pytest.mark.parametrize("algorithm", ["auto", "chaid"])
def test_dictated_cuts_are_exact_on_workers(on, algorithm):
    x = np.random.default_rng(0).random(3000)
    pl.DataFrame({"x": x, "z": x[::-1].round(1), "y": x + x[::-1] > 1}).write_csv("rows.csv")
    line = f"fit rows.csv -a {algorithm} --split x=0.3333,0.75 --split z --min-samples-leaf 2%"
    assert "by eye" in whytree(f"{line} --save model.json {on}").out
    tree = load("model.json").model_.tree
    assert list(tree.n_rows[1:4]) == list(np.bincount(np.digitize(x, [0.3333, 0.75])))
    assert list(tree.feature[:4]) == [0, 1, 1, 1] and tree.n_rows.min() >= 60


def test_versions_that_only_two_files_together_show_are_refused_as_in_one(folder, on):
    def write(name, *texts):
        (folder / name).write_text("x,y\n" + "".join(f"{one},a\n{one},b\n" for one in texts))

    write("a1.csv", "1.8", "1.9", "?")
    write("a2.csv", "1.10", "1.11")
    write("whole.csv", "1.8", "1.9", "?", "1.10", "1.11")
    for data in ("whole.csv", f"a*.csv {on}"):
        assert '"1.10" and "1.9" could be versions or decimals' in refusal(f"fit {data}")
    options = f"-a cart --no-scores --json {on}"
    assert whytree(f"fit a*.csv --type x=text {options}").json["features"] == {"x": "category"}
    write("a3.csv", "1.05")
    assert whytree(f"fit a*.csv {options}").json["features"] == {"x": "number"}
