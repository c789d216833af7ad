# The desktop bundle: pyinstaller packaging/geoviewer.spec
import shutil
import sys
import tomllib
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

HERE = Path(SPECPATH)
ROOT = HERE.parent
CONFIG = tomllib.loads((ROOT / "pyproject.toml").read_text())
SVG = ROOT / "resources" / "icons" / "geoviewer.svg"


def icon():
    """A PNG, which PyInstaller turns into each system's own format."""
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SVG)).render(painter)
    path = Path(workpath) / "geoviewer.png"
    image.save(str(path))
    return None if sys.platform == "linux" else str(path)


# The same data as in the wheel.
included = CONFIG["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].items()
datas = [(ROOT / source, target if (ROOT / source).is_dir() else Path(target).parent) for source, target in included]
datas += collect_data_files("qtawesome") + collect_data_files("rasterio", excludes=["**/*.pxd", "**/*.pyx"])
datas += copy_metadata("geoviewer", recursive=True)  # with every dependency's licence

analysis = Analysis(
    [ROOT / "geoviewer" / "__main__.py"],
    pathex=[ROOT],
    datas=[(str(source), str(target)) for source, target in datas],
    # Compiled modules and late imports hide these from the analysis.
    binaries=collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd", "*.dll", "*.dylib"]),
    hiddenimports=["qtawesome", *(name for top in ("geoviewer", "rasterio", "attr") for name in collect_submodules(top))],
    excludes=["tkinter", "triton", "cuda", "pytest", "mypy", "hypothesis", "IPython"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "QtAgg"]}},
)
code, ICON = PYZ(analysis.pure), icon()
programs = [EXE(code, analysis.scripts, exclude_binaries=True, name="geoviewer", icon=ICON)]
if sys.platform != "linux":  # these systems want a program of its own, with no console, for the window
    programs.insert(0, EXE(code, analysis.scripts, exclude_binaries=True, name="GeoViewer App", icon=ICON, console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="GeoViewer")

if sys.platform == "darwin":
    kind = {"CFBundleTypeName": "GeoViewer project", "CFBundleTypeExtensions": ["geoviewer"], "CFBundleTypeRole": "Editor"}
    plist = {"CFBundleDocumentTypes": [kind], "NSHighResolutionCapable": True, "LSBackgroundOnly": False}
    BUNDLE(folder, name="GeoViewer.app", icon=ICON, version=CONFIG["project"]["version"], info_plist=plist)
else:
    for path in (ROOT / "LICENSE", ROOT / "NOTICE.md", SVG, *(HERE / sys.platform).iterdir()):
        shutil.copy(path, Path(DISTPATH) / "GeoViewer")
