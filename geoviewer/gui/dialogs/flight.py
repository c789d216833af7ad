"""Questions about a flight, and the account of its import."""

from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from geoviewer.export.text import printable
from geoviewer.flight import ImportOptions
from geoviewer.flight.lens import HFOV_RANGE_DEG
from geoviewer.flight.sampling import DEFAULT_EVERY_S
from geoviewer.gui.dialogs.forms import Dialog, NumberField, choice, form, scope_choice
from geoviewer.gui.state.arrival import Arrival
from geoviewer.gui.state.session import Session

_MOST_LINES = 500  # of each group


def ask_camera(
    parent: QWidget, session: Session, then: Callable[[ImportOptions, frozenset[str] | None], object]
) -> None:
    """`then` is also given the names of the photos, unless it is for all."""
    known = (record.photo.recorded.hfov_deg for record in session.selected_records or session.catalogue.records)
    field = NumberField(next((round(hfov_deg, 2) for hfov_deg in known if hfov_deg), None), "Degrees, such as 73.7")
    only_selected = scope_choice(len(session.catalogue), len(session.selected))

    def accept() -> None:
        then(
            ImportOptions(hfov_deg=field.number(*HFOV_RANGE_DEG)),
            session.selected if only_selected.currentData() else None,
        )

    intro = (
        "The angle across a photo's width, not the diagonal that data sheets give. It turns a footprint into an "
        "altitude. The photos that it changes are located again by the next run."
    )
    fields = form({"Horizontal field of view": field, "Photos": only_selected})
    Dialog(parent, "Set the camera", intro, fields, "Set", accept).open()


def ask_sampling(parent: QWidget, options: ImportOptions, then: Callable[[float | None, float | None], object]) -> None:
    """`then` is given seconds or metres."""
    step = NumberField(options.every_m or options.every_s or DEFAULT_EVERY_S)
    unit = choice({"seconds": "s", "metres flown": "m"}, "m" if options.every_m else "s")

    def accept() -> None:
        every = step.number(0.01, 100_000)
        then(*((every, None) if unit.currentData() == "s" else (None, every)))

    intro = "Takes the frames of every video anew. Distance needs an SRT or a log. Frames that you have reviewed stay."
    Dialog(parent, "Video sampling", intro, form({"A frame every": step, "Unit": unit}), "Sample", accept).open()


def show_arrival(parent: QWidget, arrival: Arrival) -> None:
    lines = []
    for heading, group in arrival.groups.items():
        more = [f"and {len(group) - _MOST_LINES:,} more"] * (len(group) > _MOST_LINES)
        lines += [heading.upper(), *(f"    {printable(line)}" for line in group[:_MOST_LINES] + more), ""]
    text = QPlainTextEdit("\n".join(lines), readOnly=True)
    text.setMinimumWidth(620)
    text.setMinimumHeight(300)
    Dialog(parent, "What arrived", arrival.headline, text).open()
