import ctypes
import subprocess
import sys

import pytest

from geoviewer.gui.display import DisplayError, check_display, has_display

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@linux_only
def test_no_display_is_one_line_with_a_remedy(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert not has_display()
    with pytest.raises(DisplayError, match="geoviewer locate"):
        check_display()


@linux_only
def test_a_missing_library_is_named_with_the_apt_line(monkeypatch):
    def missing(path):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr(ctypes, "CDLL", missing)
    with pytest.raises(DisplayError, match=r"libxcb-icccm\.so\.4.*apt install .*libxcb-icccm4"):
        check_display()


@pytest.mark.parametrize(
    ("module", "heavy"), [("app", {"PySide6", "numpy"}), ("window", {"torch", "matplotlib", "scipy", "folium", "av"})]
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, geoviewer.gui.{module}; print(*sys.modules)"
    assert heavy.isdisjoint(subprocess.check_output([sys.executable, "-c", code], text=True).split())


_OPENED_BY_THE_SYSTEM = """
import sys
import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from geoviewer.gui import app

def open_window(home, open_window=app.open_window):
    window = open_window(home)
    window.map.mosaic_shown.connect(lambda: (print(window.windowTitle()[:7], "torch" in sys.modules), window.close()))
    window.bench.locating.warm = lambda: None
    QTimer.singleShot(0, lambda: qApp.sendEvent(qApp, QFileOpenEvent(sys.argv[1] + "/map.tif")))
    return window

app.open_window, platformdirs.user_data_dir = open_window, lambda *_, **__: sys.argv[1]
sys.exit(app.run())
"""


def test_the_application_opens_a_file_that_the_system_hands_it_and_ends_cleanly(site, tmp_path):
    output = subprocess.check_output([sys.executable, "-c", _OPENED_BY_THE_SYSTEM, tmp_path], text=True, timeout=300)
    assert output.strip() == "map.tif False"
