"""Run every benchmark, or those named, each in a process of its own: `python benchmarks engine`."""

import subprocess
import sys
from pathlib import Path

NAMES = (
    "real",
    "interfaces",
    "engine",
    "shapes",
    "scaling",
    "peers",
    "medians",
    "search",
    "accuracy",
    "classics",
    "command",
    "install",
    "reading",
    "exports",
    "shapley",
    "pictures",
    "steps",
    "policy",
    "editor",
    "cluster",
)

chosen = sys.argv[1:] or NAMES
if unknown := [name for name in chosen if name not in NAMES]:
    sys.exit(f"There is no benchmark {unknown[0]!r}. Choose from {', '.join(NAMES)}.")
failed = []
for name in chosen:
    print(f"\n## {name}", flush=True)
    if subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py")]):
        failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
