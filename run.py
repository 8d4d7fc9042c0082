"""Run whytree or its tests from a checkout, with only Python installed.

    python3 run.py fit examples/penguins.csv --target species     any whytree command
    python3 run.py test                                           the tests; takes pytest's options

The first run creates `.venv` beside this file and installs the project there.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras):
    """Install once, and again whenever the requirements change."""
    receipt, requirements = VENV / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if receipt.exists() and receipt.read_bytes() == requirements:
        return
    print(f"Installing whytree{extras} in {VENV} …", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see pip's message above.")
    receipt.write_bytes(requirements)


def main(arguments):
    if arguments[:1] == ["test"]:
        install("[test,lint]")
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-m", "whytree", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
