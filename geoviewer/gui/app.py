"""Starting and ending the window. Importing this module does not import Qt."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import platformdirs

from geoviewer.gui.display import check_display

if TYPE_CHECKING:
    from geoviewer.flight import ImportOptions
    from geoviewer.gui.window import MainWindow

_PATIENCE_S = 2.0  # for a network or a download to reach a point where it can stop


def run(
    paths: Sequence[Path] = (),
    *,
    demo: Literal["synthetic", "real"] | None = None,
    options: "ImportOptions | None" = None,
    crs: str | None = None,
    corners: tuple[float, float, float, float] | None = None,
) -> int:
    """Show the window until it is closed. Raises DisplayError if it cannot open.

    `paths` is any mix of a project, a mosaic, photos, videos and logs. With `crs` or `corners` the first is the mosaic.
    """
    window = open_window(Path(platformdirs.user_data_dir("geoviewer", appauthor=False)))

    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from geoviewer.flight import ImportOptions
    from geoviewer.mosaic import MosaicSource

    if demo:
        window.bench.intake.open_sample(demo)
    elif paths:
        window.bench.intake.open(paths, options or ImportOptions(), MosaicSource((), crs, corners))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QApplication.exit())
    heartbeat = QTimer(window, interval=250)  # Python handles a signal only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    code = QApplication.exec()
    window.close()
    if not window.bench.close(_PATIENCE_S):
        # All is saved, and Qt would abort on meeting a thread that still runs.
        os._exit(code)
    return code


def open_window(home: Path) -> "MainWindow":
    check_display()

    from geoviewer.gui.application import Application
    from geoviewer.gui.jobs import describe
    from geoviewer.gui.window import MainWindow

    # The GUI thread asks for Python's lock many times a frame, and by default would wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    app = Application.instance() or Application()
    window = MainWindow(home)
    if isinstance(app, Application):
        app.file_opened.connect(window.bench.intake.open)
    sys.excepthook = lambda _, error, __: window.session.complain(describe(error))
    window.show()
    return window
