"""Whether a window can open. Qt aborts the process when it cannot, so this is asked first, and without Qt."""

import ctypes
import os
import sys
from functools import cache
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
    return sys.platform != "linux" or bool(_platforms())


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
    errors = []
    for name in _platforms():
        plugin = Path(spec.origin).parent / "Qt" / "plugins" / "platforms" / f"libq{name}.so"
        try:
            if plugin.exists():
                ctypes.CDLL(str(plugin))
            return
        except OSError as error:
            errors.append(error)
    raise DisplayError(
        f"The window needs a system library that is missing ({errors[-1]}). "
        f"On Debian or Ubuntu run: sudo apt install {APT_PACKAGES}"
    )


def _platforms() -> list[str]:
    """The plugins that Qt will try, less those that have no display to talk to."""
    named = os.environ.get("QT_QPA_PLATFORM") or "wayland;xcb"
    usable = {
        "wayland": lambda: bool(os.environ.get("WAYLAND_DISPLAY")),
        "xcb": lambda: _x_server_answers(os.environ.get("DISPLAY", "")),
    }
    return [name for name in (part.split(":")[0] for part in named.split(";")) if name not in usable or usable[name]()]


@cache
def _x_server_answers(display: str) -> bool:
    """The connection is left open: Xvfb restarts when its last client leaves, and would refuse Qt meanwhile."""
    if not display:
        return False
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return True  # check_display names the missing library
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(display.encode(), None)))
