"""What locating gives for a photo, and what a person decides about it."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from geoviewer.geo.frames import LonLat, Pixels, distance_m
from geoviewer.geo.photo import Photo
from geoviewer.geo.placement import Placement


class Status(StrEnum):
    LOCATED = "located"
    UNCERTAIN = "uncertain"
    NOT_LOCATED = "not_located"
    FAILED = "failed"
    PENDING = "pending"


@dataclass(frozen=True, slots=True)
class CameraPose:
    position: LonLat  # the ground under the camera
    altitude_m: float  # above the surface that the photo shows, roofs and trees included
    pitch_deg: float  # -90 is straight down
    roll_deg: float = 0.0  # how far the view is swung towards the photo's right edge
    uncertainty_m: float | None = None  # the radius about `position` that should hold the truth 19 times in 20
    elevation_m: float | None = None  # in the terrain model's datum, if there is one


@dataclass(frozen=True, slots=True)
class HeatMap:
    """MH-FPI's answer over a square window. The scale is absolute: 0 is cold and 255 a sure match."""

    placement: Placement
    side_cells: int
    cells: bytes = field(repr=False)  # row by row from the north-west corner
    peak: LonLat

    @property
    def values(self) -> Pixels:
        return np.frombuffer(self.cells, np.uint8).reshape(self.side_cells, self.side_cells)


@dataclass(frozen=True, slots=True)
class Square:
    """The square through the centres of four corner crops, from the photo's top left clockwise."""

    corners: tuple[LonLat, ...]
    raw_points: tuple[tuple[LonLat, ...], ...]  # for each corner, MH-FPI's peak in every window
    altitude_m: float | None  # after SQP; None when the field of view is unknown
    direct_altitude_m: float | None  # from the raw points' plain means


@dataclass(frozen=True, slots=True)
class Tile:
    """A north-up square of the mosaic, as MBF ranked it."""

    centre: LonLat
    side_m: float
    similarity: float  # a cosine


@dataclass(frozen=True, slots=True)
class Rival:
    """Another place that was checked for the photo."""

    placement: Placement
    confidence: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """`placement` is set for a located or uncertain photo, and for no other."""

    photo: str  # Photo.name
    status: Status
    reason: str | None = None  # why it is not `located`
    confidence: float | None = None  # 0 to 1
    placement: Placement | None = None
    camera: CameraPose | None = None
    altitude_m: float | None = None
    ground_m_per_px: float | None = None  # of the photo at its full size, at its centre
    heat_map: HeatMap | None = None
    square: Square | None = None
    shortlist: tuple[Tile, ...] = ()  # MBF's best five
    mbf_rank: int | None = None  # of the first tile that holds the predicted point, from 1
    descriptor: bytes | None = field(default=None, repr=False)  # MBF's, as float16
    rivals: tuple[Rival, ...] = ()
    uncertainty_m: float | None = None  # the same radius for the photo's centre, on the mosaic as it is georeferenced
    through: tuple[str, ...] = ()  # the photos that placed this one, if the map alone could not
    ties: bytes | None = field(default=None, repr=False)  # its matches with the map, for solving the flight
    solved: bool = False  # whether the flight has been solved since this photo was searched for


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    FLAGGED = "flagged"


@dataclass(frozen=True, slots=True)
class Review:
    """A person's decision. No run changes it."""

    verdict: Verdict | None = None
    corrected: Placement | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """One photo with its recorded, predicted and corrected values, kept apart."""

    photo: Photo
    prediction: Prediction
    review: Review = field(default_factory=Review)

    @classmethod
    def pending(cls, photo: Photo) -> "Record":
        return cls(photo, Prediction(photo.name, Status.PENDING))

    @property
    def placement(self) -> Placement | None:
        """The best known: a person's correction, else the prediction."""
        return self.review.corrected or self.prediction.placement

    @property
    def compared_point(self) -> LonLat | None:
        """The predicted point to hold against the record, which is of the camera and not of the photo's centre."""
        if self.prediction.camera:
            return self.prediction.camera.position
        return self.prediction.placement.centre if self.prediction.placement else None

    @property
    def distance_from_recorded_m(self) -> float | None:
        predicted, recorded = self.compared_point, self.photo.recorded.position
        return distance_m(predicted, recorded) if predicted and recorded else None
