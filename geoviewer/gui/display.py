"""Whether a window can open. Qt aborts the process when it cannot, so this is asked first, and without Qt."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from geoviewer.geo.errors import GeoviewerError

APT_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)


class DisplayError(GeoviewerError):
    """The window cannot open on this system."""


def has_display() -> bool:
    """Whether there is a screen to open a window on."""
    if sys.platform != "linux":
        return True
    return _x_server_answers() if _platform() == "xcb" else True


def check_display() -> None:
    """Raise DisplayError, with the remedy, unless Qt can start."""
    if not has_display():
        raise DisplayError(
            "There is no display to open the window on. Run it on a desktop or under xvfb-run, "
            "or use `geoviewer locate`, which needs none."
        )
    spec = find_spec("PySide6")
    if sys.platform != "linux" or spec is None or spec.origin is None:
        return
    plugin = Path(spec.origin).parent / "Qt" / "plugins" / "platforms" / f"libq{_platform()}.so"
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        raise DisplayError(
            f"The window needs a system library that is missing ({error}). "
            f"On Debian or Ubuntu run: sudo apt install {APT_PACKAGES}"
        ) from error


def _platform() -> str:
    """The platform plugin that Qt will try first."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "").split(";")[0].split(":")[0]
    return chosen or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def _x_server_answers() -> bool:
    if not os.environ.get("DISPLAY"):
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True  # check_display names the missing library
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    answers = not xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return answers
