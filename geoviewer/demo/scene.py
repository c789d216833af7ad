"""What a generated town is made of. A point is a complex number: metres east, plus 1j times metres south."""

import random
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.complex128]
Colour: TypeAlias = tuple[float, ...]

_UNIT_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


class Cover(Enum):
    """A surface: its colour in summer and in autumn, and how mottled it is, from 0 to 255."""

    MEADOW = (97, 113, 68), (124, 122, 74), 255
    LAWN = (86, 110, 62), (108, 119, 68), 200
    DRY_LAWN = (122, 125, 82), (133, 124, 84), 230
    UNDERGROWTH = (52, 68, 44), (84, 74, 46), 255
    TURF = (74, 116, 64), (92, 124, 66), 70
    MOWN_TURF = (84, 127, 71), (102, 134, 73), 70
    WHEAT = (176, 158, 110), (136, 112, 88), 110
    BARLEY = (166, 156, 104), (176, 156, 112), 120
    MAIZE = (72, 102, 60), (158, 138, 92), 130
    CLOVER = (106, 130, 76), (104, 122, 66), 140
    SOIL = (140, 117, 94), (102, 112, 70), 140
    GRAVEL = (172, 160, 138), (164, 150, 128), 130
    ASPHALT = (98, 99, 102), (106, 105, 105), 60
    OLD_ASPHALT = (124, 123, 121), (126, 123, 119), 75
    PAVING = (166, 162, 154), (168, 161, 150), 70
    COBBLES = (146, 136, 126), (150, 138, 124), 110
    PAINT = (226, 226, 220), (226, 224, 216), 40
    CLAY = (166, 92, 72), (170, 98, 74), 50
    POOL = (78, 178, 200), (70, 132, 150), 20
    SHALLOWS = (78, 96, 78), (92, 98, 76), 120
    WATER = (52, 82, 80), (68, 88, 84), 45
    DEEP_WATER = (44, 73, 77), (60, 81, 82), 35

    def __init__(self, summer: Colour, autumn: Colour, mottling: int) -> None:
        self.colours, self.mottling = (summer, autumn), mottling


class Pose(NamedTuple):
    """A place and a direction, to lay things out from."""

    origin: complex
    axis: complex  # of length 1

    def at(self, local: Points) -> Points:
        return self.origin + self.axis * local

    def moved(self, local: complex, turn: complex = 1) -> "Pose":
        return Pose(self.origin + self.axis * local, self.axis * turn)

    def box(self, length_m: float, width_m: float) -> Points:
        return self.at(_UNIT_SQUARE.real * length_m + 1j * _UNIT_SQUARE.imag * width_m)


class Area(NamedTuple):
    outline: Points
    cover: Cover
    brightness: float = 1.0
    furrows: complex | None = None  # the direction in which it is ploughed


class Line(NamedTuple):
    points: Points
    width_m: float
    cover: Cover


class Building(NamedTuple):
    pose: Pose  # the ridge runs along the axis
    length_m: float
    width_m: float
    height_m: float
    colour: Colour
    roof: Literal["gable", "hip", "flat"]


class Tree(NamedTuple):
    at: complex
    radius_m: float
    evergreen: bool


@dataclass
class Scene:
    width_m: float
    height_m: float
    ground: list[Area | Line] = field(default_factory=list)  # painted in order
    buildings: list[Building] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    parking: list[Pose] = field(default_factory=list)  # where a car may stand on a given day

    def plant(self, rng: random.Random, at: complex, least_m: float, most_m: float, evergreen: float = 0.2) -> None:
        self.trees.append(Tree(at, rng.triangular(least_m, most_m, least_m), rng.random() < evergreen))
