"""What is expected of a photo before it is matched. Clues order the search and never limit it."""

from dataclasses import dataclass

from geoviewer.flight import read_pixels
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import Floats, Pixels
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.settings import Hints
from geoviewer.locate.ground import Ground
from geoviewer.locate.view import View

_IMAGE_PX, _MIN_SIDE_PX, _MAX_ASPECT = 640, 64, 4
_MIN_TILT_DEG, MAX_TILT_DEG = 8, 60  # less needs no levelling; more shows too little ground to level
_ALTITUDES_M = (8, 3000)
USUAL_SPAN_M, USUAL_ALTITUDE_M = 112, 88  # of a common camera


def load_image(photo: Photo) -> Pixels:
    image = read_pixels(photo, _IMAGE_PX)
    height, width = image.shape[:2]
    if min(width, height) < _MIN_SIDE_PX or max(width, height) > _MAX_ASPECT * min(width, height):
        width, height = photo.size_px or (width, height)
        raise PhotoError(f"{photo.path.name} is too small or too narrow to match, at {width} × {height} pixels.")
    return image


def usable_altitude_m(recorded: Recorded) -> float | None:
    return recorded.rel_alt_m if _ALTITUDES_M[0] <= (recorded.rel_alt_m or 0) <= _ALTITUDES_M[1] else None


@dataclass(frozen=True, slots=True, eq=False)
class Clues:
    view: View  # levelled by the recorded pitch
    heading_deg: float | None = None
    altitude_m: float | None = None
    near_es: Floats | None = None

    @classmethod
    def gather(cls, image: Pixels, recorded: Recorded, hints: Hints, ground: Ground) -> "Clues":
        if hints is Hints.NONE:
            return cls(View(image, recorded.hfov_deg))
        tilt_deg = 0.0 if recorded.pitch_deg is None else recorded.pitch_deg + 90
        return cls(
            View(image, recorded.hfov_deg, tilt_deg if _MIN_TILT_DEG <= abs(tilt_deg) <= MAX_TILT_DEG else 0.0),
            recorded.heading_deg,
            usable_altitude_m(recorded),
            ground.to_es(recorded.position) if hints is Hints.POSITION and recorded.position else None,
        )

    @property
    def span_m(self) -> float | None:
        return None if self.altitude_m is None else self.altitude_m * self.view.span_per_height
