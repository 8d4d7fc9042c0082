"""Input past a limit, and writes that cannot finish."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import PROGRAM, attempt, refusal, started, whytree, write

ALGORITHMS = ["auto", "cart", "id3", "c45", "chaid"]
FIT = "fit penguins.csv -t species -a cart --no-scores"
WRITES = [
    f"{FIT} --save out.json",
    f"{FIT} --report out.html",
    *(f"predict m.json penguins.csv -o out.{end}" for end in ("csv", "csv.gz", "parquet", "xlsx")),
    "segments m.json -o out.csv",
    "steps malware.csv -o out.txt",
    "export m.json --to sql -o out.sql",
    *(f"plot m.json -o out.{end}" for end in ("svg", "png", "pdf")),
]


def refusal_within_4_gb(data):
    capped = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", *PROGRAM, "fit", data]
    with started(capped, env={"POLARS_MAX_THREADS": "2"}) as process:
        _, err = process.communicate(timeout=100)
    assert process.returncode == 2
    return err.decode()


def test_a_file_with_too_many_columns_is_refused_under_a_memory_cap():
    Path("wide.csv").write_text(
        ",".join(f"c{at}" for at in range(200_001)) + "\n" + "1," * 200_000 + "1"
    )
    assert "200,001 columns in wide.csv" in refusal_within_4_gb("wide.csv")


def test_a_file_too_large_for_a_memory_cap_is_refused_unread():
    with Path("large.csv").open("wb") as sparse:
        sparse.truncate(2_000_000_000)
    assert "needs at least 6.0 GB" in refusal_within_4_gb("large.csv")


def test_a_text_target_with_thousands_of_values_has_to_be_meant():
    write("t.csv", x=range(30_000), y=[f"k{at // 2}" for at in range(30_000)])
    assert "15,000 different values" in refusal("fit t.csv")
    assert "15,000 classes" in refusal("fit t.csv --task classification")


def test_an_option_does_not_turn_prices_into_classes():
    write("t.csv", x=range(9000), price=np.arange(9000) % 1500 * 100)
    assert "1,500 different values" in refusal("fit t.csv --criterion entropy")
    assert "predicts classes" in attempt("fit t.csv --no-prune").err


def test_classes_times_categories_are_limited():
    write("t.csv", x=[f"c{at // 2}" for at in range(30_000)], y=np.arange(30_000) % 9000)
    assert "category of 'x'" in refusal("fit t.csv --task classification")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_classes_times_nodes_are_limited(algorithm, monkeypatch):
    monkeypatch.setattr("whytree.data.limits.MAX_CLASS_COUNTS", 12)
    outcome = attempt(f"fit penguins.csv -t species -a {algorithm}")
    assert outcome.status == 2
    assert "3 classes would pass the limit of 12" in outcome.err


@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_ROWS", "344 rows"), ("MAX_CATEGORIES", "3 categories in 'island'")]
)
def test_rows_and_categories_are_limited(limit, words, monkeypatch):
    monkeypatch.setattr(f"whytree.data.encoding.{limit}", 2)
    assert words in refusal(FIT)


def test_a_huge_model_file_is_refused_unread():
    with Path("m.json").open("wb") as sparse:
        sparse.truncate(1 << 40)
    assert "limit is 1 GiB" in refusal("export m.json")


@pytest.mark.filterwarnings("ignore:.*ZipFile.__del__")
@pytest.mark.parametrize("line", WRITES)
def test_a_full_disk_leaves_the_old_file(line):
    whytree(f"{FIT} --save m.json")
    whytree(line)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = Path(line.split()[-1]).stat().st_size // 4
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        outcome = attempt(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert outcome.status == 2
    assert line.split()[-1] in outcome.err.splitlines()[-1]
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_during_a_write_leaves_the_old_file(sign):
    Path("m.json").write_text("old")
    program = (
        f"import os; os.fsync = lambda _: os.kill(os.getpid(), {sign.value})\n"
        "from whytree.cli import main; main()"
    )
    arguments = [sys.executable, "-c", program, "fit", "malware.csv", "--save", "m.json"]
    with started(arguments) as process:
        process.communicate(timeout=100)
    assert process.returncode in (-sign, 128 + sign)
    assert Path("m.json").read_text() == "old"


@pytest.mark.parametrize("line", ["predict m.json malware.csv", "export m.json --to sql", "--help"])
def test_a_closed_pipe_gives_no_traceback(line):
    whytree("fit malware.csv --save m.json")
    reading, writing = os.pipe()
    os.close(reading)
    with started([*PROGRAM, *line.split()], stdout=writing, stdin=subprocess.DEVNULL) as process:
        _, err = process.communicate(timeout=100)
    os.close(writing)
    assert process.returncode in (1, 141)
    assert b"Error" not in err


def test_ctrl_c_during_a_callback_still_stops_the_command():
    program = """
import ctypes, signal, time, whytree.cli as cli
signal.signal(signal.SIGINT, signal.default_int_handler)
def run(_):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    for _ in range(1000):
        time.sleep(0.01)
cli.run = run
cli.main()
"""
    with started([sys.executable, "-c", program]) as process:
        _, err = process.communicate(timeout=100)
    assert (process.returncode, err) == (130, b"")
