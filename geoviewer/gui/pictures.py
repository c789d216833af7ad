"""The photos' pixels, at the sizes that the table, the inspector and the map need."""

import math

from PySide6.QtGui import QImage

from geoviewer.flight import read_pixels
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.photo import Photo
from geoviewer.gui.images import ImageCache, to_image
from geoviewer.gui.state.session import Session

_SIDES_PX = (128, 256, 512, 1024, 2048, 4096)


class Pictures(ImageCache[tuple[Photo, int]]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, _read, budget_mb=256, backlog=60)
        session.project_changed.connect(self.clear)

    def sized(self, photo: Photo, side_px: float) -> QImage | None:
        """About that large, so that it neither blurs nor shimmers. Another size stands in until that is read."""
        wanted = next((side for side in _SIDES_PX if side >= side_px), _SIDES_PX[-1])
        if (image := self.get((photo, wanted))) is not None:
            return None if image.isNull() else image
        others = (self.peek((photo, side)) for side in sorted(_SIDES_PX, key=lambda side: abs(math.log(side / wanted))))
        return next((image for image in others if image is not None and not image.isNull()), None)


def _read(key: tuple[Photo, int]) -> QImage:
    try:
        return to_image(read_pixels(*key))
    except PhotoError:  # its result gives the reason
        return QImage()
