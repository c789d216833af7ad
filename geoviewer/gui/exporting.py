"""Handing over: which photos, in what form and where."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from geoviewer.export import RasterKind, check_target, export, export_labels, export_rasters
from geoviewer.export.target import input_paths, write
from geoviewer.geo.errors import ExportError
from geoviewer.geo.work import Progress
from geoviewer.gui.dialogs.forms import Dialog, choice, form, scope_choice
from geoviewer.gui.files import Files
from geoviewer.gui.jobs import Job
from geoviewer.gui.state.session import Message
from geoviewer.gui.workbench import Workbench

_VIEW, LABELS = "view.png", "labels.csv"
_FORMS = {  # -> the file's name, or the kind of raster for a folder
    "GeoJSON, for QGIS": "photos.geojson",
    "CSV table": "photos.csv",
    "KML, for Google Earth": "photos.kml",
    "HTML report, which works offline": "report.html",
    "PNG of the map as it is now": _VIEW,
    "Heat maps as GeoTIFF": RasterKind.HEAT_MAP.value,
    "Warped photos as GeoTIFF": RasterKind.PHOTO.value,
    "Corrected labels, as CSV": LABELS,
    "Corrected labels, as ODM's geo.txt": "geo.txt",
}
_OF_EVERYTHING = _VIEW, LABELS, "geo.txt"


class Exporting(QObject):
    def __init__(self, window: QWidget, bench: Workbench, files: Files, picture: Callable[[], QImage]) -> None:
        super().__init__(window)
        self._window, self._files, self._picture = window, files, picture
        self._session, self._worker = bench.session, bench.output_worker

    def ask(self, first: str | None = None) -> None:
        session = self._session
        kind, only_selected = choice(_FORMS), scope_choice(len(session.catalogue), len(session.selected))
        kind.currentIndexChanged.connect(lambda: only_selected.setEnabled(kind.currentData() not in _OF_EVERYTHING))
        kind.setCurrentIndex(max(0, kind.findData(first)))

        def accept() -> None:
            name, names = kind.currentData(), session.selected if only_selected.currentData() else None
            self._files.ask_output("Export", name if "." in name else "", lambda path: self._export(name, names, path))

        intro = "Recorded, predicted and corrected values stay apart. Local paths are left out."
        fields = form({"Format": kind, "Photos": only_selected})
        Dialog(self._window, "Export", intro, fields, "Export…", accept).open()

    def _export(self, name: str, only: frozenset[str] | None, path: Path) -> None:
        session, mosaic, known = self._session, self._session.mosaic, self._session.info
        everything, picture = list(session.catalogue.records), self._picture() if name == _VIEW else None
        records = [record for record in everything if only is None or record.photo.name in only]

        def work() -> Generator[Progress, None, str]:
            # A photo that is left out of the export is an input all the same.
            info = replace(known, inputs=(*known.inputs, *input_paths(everything, mosaic)))
            if picture is not None:
                _write_picture(picture, path, info.inputs)
            elif name in _OF_EVERYTHING:
                return export_labels(everything, path, info)
            elif "." in name:
                export(records, path, info, mosaic)
            elif mosaic:
                yield from export_rasters(records, path, mosaic, RasterKind(name), info.inputs)
            else:
                raise ExportError("GeoTIFFs are made in the mosaic's frame. Open or relink the mosaic first.")
            return f"Exported to {path}"

        session.told.emit(Message("error"))
        session.tasks.start(self._worker, "Exporting", Job(work, session.tell))


def _write_picture(picture: QImage, path: Path, inputs: Sequence[Path]) -> None:
    if path.suffix.lower() != ".png":
        raise ExportError(f"{path.name} would hold a picture. End its name with .png.")
    check_target(path, inputs)
    buffer = QBuffer()
    picture.save(buffer, "PNG")  # type: ignore[call-overload]  # the stubs ask for bytes, which Qt refuses
    write(path, bytes(buffer.data().data()))
