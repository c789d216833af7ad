"""Build the wheel, install it outside the checkout, and run the demo from it with no network."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def offline() -> list[str]:
    """A prefix that takes the network away from a command, where the system allows that."""
    prefix = ["unshare", "--map-root-user", "--net"]
    allowed = shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
    return prefix if allowed else []


def main(folder: Path) -> None:
    def pip(*arguments: object) -> None:
        subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)

    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    venv.create(folder / "env")
    paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    pip("--python", Path(paths["scripts"], Path(sys.executable).name), "install", "--no-deps", *folder.glob("*.whl"))
    # The dependencies, which are gigabytes, are borrowed. The checkout is not on this path.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    command = [*offline(), Path(paths["scripts"], "geoviewer"), "demo", "--headless", "--out", "out"]
    subprocess.run(command, cwd=folder, env=os.environ | {"GEOVIEWER_CACHE": str(folder / "cache")}, check=True)
    features = json.loads((folder / "out" / "demo.geojson").read_text())["features"]
    located = sum(f["properties"]["kind"] == "prediction" and f["properties"]["status"] == "located" for f in features)
    if located < 20:
        sys.exit(f"The installed demo located only {located} photos.")
    print(f"The wheel works{' with the network off' * bool(offline())}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
