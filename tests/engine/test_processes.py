"""Compiling, caching, threads and forks: behaviour that only a fresh process shows."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import naive
import pytest
from tables import EXAMPLES, ROOT

import whytree
from whytree import DecisionTreeClassifier

PACKAGE = Path(whytree.__file__).parent


def run_python(code, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "WHYTREE_COMPILE"}
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def copied(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "whytree", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, whytree; print({'numba', 'sklearn', 'matplotlib', 'numpy'} & set(sys.modules))"
    )
    assert run_python(code) == "set()\n"


def test_tiny_tables_run_uncompiled_and_give_the_compiled_trees():
    code = f"""
import sys, pandas, whytree
from whytree.kernels import compiling
compiling.LOAD_SECONDS = 1e9
X = pandas.read_csv({str(EXAMPLES / "penguins.csv")!r}).dropna(subset="body_mass_g")[::3]
for name in dir(whytree):
    if name.endswith(("Classifier", "Regressor")) and not name.startswith("Auto"):
        target = "species" if name.endswith("Classifier") else "body_mass_g"
        model = getattr(whytree, name)().fit(X.drop(columns=target), X[target])
        print(whytree.export_text(model), model.apply(X))
print("numba" in sys.modules)
"""
    *interpreted, had_numba = run_python(code).splitlines()
    *compiled, has_numba = run_python(code, WHYTREE_COMPILE="always").splitlines()
    assert (had_numba, has_numba) == ("False", "True")
    assert interpreted == compiled


SUMMARISE = """
import whytree
from whytree.kernels import compiling
compiling.compile_listeners.append(lambda kept: print("compiling" if kept else "uncached"))
print(whytree.DecisionTreeClassifier(min_samples_split=9).fit([[0], [1]], [0, 1]).tree_.impurity)
"""


def test_the_disk_cache_is_used_until_a_called_function_changes(copied):
    variables = {"PYTHONPATH": str(copied), "WHYTREE_COMPILE": "always", "NUMBA_CACHE_DIR": ""}
    assert run_python(SUMMARISE, **variables).endswith("compiling\n[0.5]\n")
    assert run_python(SUMMARISE, **variables) == "[0.5]\n"
    callee = copied / "whytree" / "kernels" / "scoring.py"
    callee.write_text(callee.read_text().replace("loss += 2 * stats", "loss += 3 * stats"))
    assert run_python(SUMMARISE, **variables).endswith("compiling\n[0.75]\n")


def test_it_compiles_where_no_folder_is_writable(copied):
    # Files in the way of the cache folders stop root too, where permissions would not.
    blocked = copied / "whytree" / "kernels" / "__pycache__"
    blocked.touch()
    variables = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    output = run_python(SUMMARISE, PYTHONPATH=str(copied), WHYTREE_COMPILE="always", **variables)
    assert output.endswith("uncached\n[0.5]\n")


def test_no_kernel_reads_outside_an_array(tmp_path):
    code = """
import naive, numpy as np, whytree
from whytree.algorithms import auto
auto.LOOKAHEAD_WORK = 1e6
for seed, n_rows in enumerate([3, 33, 97, 129, 700, 5000]):
    for kind in dir(whytree):
        if kind.endswith(("Classifier", "Regressor")):
            for n_classes in [0] if kind.endswith("Regressor") else [2, 7, 40]:
                X, y, w, categorical = naive.random_table(seed, n_rows, n_classes, weights=seed % 2)
                X[:, 2] = np.arange(n_rows) % 19
                model = getattr(whytree, kind)(categorical_features=[2, *categorical]).fit(X, y, w)
                assert len(model.predict(X[::-1] + 1)) == n_rows
print("done")
"""
    path = os.pathsep.join([str(PACKAGE.parent), str(ROOT / "tests")])
    variables = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": path}
    assert run_python(code, WHYTREE_COMPILE="always", **variables) == "done\n"


def test_fits_in_several_threads_give_the_same_tree():
    X, y, w, categorical = naive.random_table(0, 12_000, 3)

    def fit(_):
        return DecisionTreeClassifier(categorical_features=categorical, n_jobs=2).fit(X, y, w)

    with ThreadPoolExecutor(4) as pool:
        for model in pool.map(fit, range(4)):
            naive.same_tree(model, fit(None), close=())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fit_after_a_fork_gives_the_same_tree():
    code = """
import multiprocessing, numpy as np, whytree
X = np.random.default_rng(0).random((30_000, 4))
def fit(_):
    model = whytree.DecisionTreeClassifier(max_depth=4, n_jobs=2)
    return whytree.export_text(model.fit(X, X.sum(1) > 2))
before = fit(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(fit, range(2)) == [before] * 2)
"""
    assert run_python(code) == "True\n"
