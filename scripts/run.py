#!/usr/bin/env python3
"""Set up .venv if need be, then run GeoViewer or its tests.

python3 scripts/run.py demo    any geoviewer command, or none for the window
python3 scripts/run.py test    further arguments go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(target: str) -> None:
    """Runs pip only when the requirements have changed, so later starts are quick and need no network."""
    stamp = VENV / "installed.txt"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() in (f"{digest} {target}", f"{digest} .[dev]"):
        return
    print("Installing into .venv. The first time takes a few minutes.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("pip could not install GeoViewer. Its message is above.")
    stamp.write_text(f"{digest} {target}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
        sys.exit("GeoViewer needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "geoviewer", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
