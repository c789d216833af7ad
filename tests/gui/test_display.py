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
