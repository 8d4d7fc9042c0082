"""Reading a table, beside other libraries reading the same file with no checks."""

import subprocess
import sys
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import scipy.io.arff
from command import COPY, ROOT, WHYTREE, process
from polars_readstat import scan_readstat
from timing import duration, print_header, print_race, print_race_header, print_row, warm_time

from whytree import read_table

DATA = ROOT.parent / "shared" / "data"
ROWS = 1_000_000
PEAK = """
import re, sys
from whytree import read_table
def held(what):
    return int(re.search(what + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
before = held("VmRSS")
read_table(sys.argv[1])
print(held("VmHWM") - before)
"""


def mixed_table(rows):
    """Ten columns of decimals, five of whole numbers and five of words."""
    random = np.random.default_rng(0)
    words = pl.Series(["red", "green", "blue", "amber", "violet"])
    return pl.DataFrame(
        {f"x{at}": random.normal(size=rows).round(4) for at in range(10)}
        | {f"n{at}": random.integers(0, 1000, rows) for at in range(5)}
        | {f"c{at}": words.gather(random.integers(0, 5, rows)) for at in range(5)}
    )


def cases():
    """Each file's name, its table, how to write it, and what Polars must be told to read it."""
    table = mixed_table(ROWS)
    gaps = table.with_columns(pl.when(pl.col("n0") > 20).then(pl.exclude("n0")))
    moments = pl.lit(datetime(2024, 1, 1)) + pl.duration(minutes=pl.int_range(ROWS))
    european = {"separator": ";", "decimal_comma": True}
    dates = {"datetime_format": "%d/%m/%Y %H:%M"}
    yield "1,000 × 20, clean", table.head(1000), {}, {}
    yield "1,000,000 × 20, clean", table, {}, {}
    yield "… empty cells", gaps, {}, {}
    yield "… NA for missing", gaps, {"null_value": "NA"}, {"null_values": "NA"}
    yield "… text in quotes", table, {"quote_style": "non_numeric"}, {}
    yield "… decimal commas", table, european, european
    yield "… day-first times", table.with_columns(x0=moments), dates, {"try_parse_dates": True}


def peak_memory(path):
    """How far reading raises a new process's memory, as a multiple of the file's size."""
    if sys.platform != "linux":
        return "needs Linux"
    run = subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, check=True)
    return f"{int(run.stdout) / path.stat().st_size:.1f}×"


def compare(name, path, peer_options):
    ours = warm_time(lambda: read_table(path))
    theirs = warm_time(lambda: pl.read_csv(path, **peer_options))
    memory = peak_memory(path) if path.stat().st_size > 1e7 else ""
    print_row(name, duration(ours), duration(theirs), f"{ours / theirs:.2g}×", memory)


def write_arff(table, path):
    kinds = dict.fromkeys(table.columns, "numeric") | {
        name: "{" + ",".join(table[name].unique()) + "}" for name in table.columns[-5:]
    }
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    path.write_text(f"@relation t\n{head}@data\n{table.write_csv(include_header=False)}")


def by_readstat(path):
    return scan_readstat(path, preserve_order=True).collect()


FORMATS = {
    ".parquet": (pl.DataFrame.write_parquet, {"Polars": pl.read_parquet}),
    ".jsonl": (
        pl.DataFrame.write_ndjson,
        {"Polars": partial(pl.read_ndjson, infer_schema_length=None)},
    ),
    ".xlsx": (
        pl.DataFrame.write_excel,
        {"Polars": pl.read_excel, "pandas": partial(pd.read_excel, engine="calamine")},
    ),
    ".arff": (write_arff, {"SciPy": scipy.io.arff.loadarff}),
    ".sav": (pyreadstat.write_sav, {"polars-readstat": by_readstat, "pandas": pd.read_spss}),
    ".dta": (pyreadstat.write_dta, {"polars-readstat": by_readstat, "pandas": pd.read_stata}),
    ".xpt": (
        partial(pyreadstat.write_xport, file_format_version=5),
        {"polars-readstat": by_readstat, "pandas": partial(pd.read_sas, encoding="utf-8")},
    ),
}
"""How to write each, and the libraries that its users would read it with."""


def race(job, paths, peers):
    def seconds(read):
        return warm_time(lambda: [read(path) for path in paths], 0.5)

    ours = seconds(read_table)
    for peer, read in peers.items():
        print_race(job, ours, peer, seconds(read))


def other_formats(folder):
    for suffix, (write, peers) in FORMATS.items():
        for n_rows in (2_000, 20_000 if suffix == ".xlsx" else 200_000):
            write(mixed_table(n_rows), path := (folder / "table").with_suffix(suffix))
            race(f"{suffix}, {n_rows:,} × 20", [path], peers)


def real_tables(folder):
    """Polars must be told to look at every row, or it fails on some of them."""
    texts, packed = sorted(DATA.glob("suite/*.csv")), sorted(DATA.glob("everyday/*.parquet"))
    peers = {"Polars": partial(pl.read_csv, infer_schema_length=None), "pandas": pd.read_csv}
    race(f"{len(texts)} real CSV files", texts, peers)
    race(f"{len(packed)} real Parquet files", packed, {"Polars": pl.read_parquet})
    path, model, output = DATA / "suite" / "adult.csv", folder / "model.json", folder / "out.csv"
    process(*WHYTREE, "fit", path, "--no-scores", "--save", model)()
    ours = warm_time(process(*WHYTREE, "predict", model, path, "-o", output), 3)
    copy = warm_time(process(sys.executable, "-c", COPY, path, output), 3)
    print_race("whytree predict, Adult", ours, "Polars, only reading and writing", copy)


def main():
    print_header("CSV file", "whytree", "Polars", "Times as long", "Memory ÷ file size")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table, write_options, peer_options in cases():
            table.write_csv(path, **write_options)
            compare(name, path, peer_options)
        print_race_header()
        other_formats(Path(folder))
        if DATA.exists():
            real_tables(Path(folder))


if __name__ == "__main__":
    main()
