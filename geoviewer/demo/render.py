"""A generated town as seen from above, in a given season and light."""

import cmath
import math
import random
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from geoviewer.demo.scene import Area, Building, Colour, Cover, Line, Points, Pose, Scene, Tree
from geoviewer.geo.frames import Pixels

M_PER_PX = 0.25
_STEPS_PER_M = 10  # of the 8-bit height map
_SUBPIXEL_BITS = 4
_LEAN = -0.07 + 0.09j  # how far the foot of a wall shows beside its roof, for each metre of height
_CARS = ((232, 232, 230), (190, 192, 196), (44, 46, 52), (96, 100, 106), (160, 44, 40), (48, 76, 130), (222, 222, 222))
_EVERGREENS = ((48, 74, 52), (56, 82, 54), (44, 68, 54))
_CROWN_SHAPES = 8
_SATURATION = 0.8  # the air washes colours out


@dataclass(frozen=True, slots=True)
class Day:
    season: int  # 0 for summer, 1 for autumn
    sun_azimuth_deg: float
    sun_elevation_deg: float
    sunlight: Colour  # 200 leaves a colour as it is
    shade: Colour
    haze: Colour
    leaves: tuple[Colour, ...]

    @property
    def sunward(self) -> complex:
        return cmath.rect(1, math.radians(self.sun_azimuth_deg - 90))

    def brightness(self, downhill: Any) -> Any:
        """Of a surface with a complex slope, beside that of level ground."""
        facing = (downhill * self.sunward.conjugate()).real / math.tan(math.radians(self.sun_elevation_deg))
        return 0.42 + 0.58 * np.maximum((1 + facing) / np.sqrt(1 + np.abs(downhill) ** 2), 0) * 1.06


SUMMER_NOON = Day(
    0, 152, 50, (204, 203, 198), (84, 94, 114), (6, 8, 11), ((70, 100, 52), (84, 112, 56), (62, 92, 54), (98, 118, 60))
)
AUTUMN_AFTERNOON = Day(
    1,
    232,
    39,
    (226, 213, 194),
    (100, 104, 122),
    (3, 2, 2),
    ((92, 106, 52), (150, 128, 52), (158, 104, 48), (116, 116, 54), (78, 98, 52), (130, 84, 50)),
)


def render(scene: Scene, day: Day, seed: int) -> Pixels:
    """The same seed gives the same marks on the ground, whatever the day."""
    canvas = _Canvas(scene, day, seed)
    for index, shape in enumerate(scene.ground):
        canvas.lay(shape, index)
    canvas.mottle()
    today = random.Random(seed + day.season + 1)
    for pose in scene.parking:
        if today.random() < 0.55:
            canvas.park(pose, today.choice(_CARS))
    # A few houses are newer than the summer's picture, and a few trees have been felled since.
    for index, building in sorted(enumerate(scene.buildings), key=lambda item: item[1].height_m):
        if day.season or index % 53 or building.length_m > 16:
            canvas.build(building, random.Random(index))
    for index, tree in enumerate(scene.trees):
        if not day.season or index % 29:
            canvas.grow(tree, index)
    return canvas.lit()


class _Canvas:
    def __init__(self, scene: Scene, day: Day, seed: int) -> None:
        self._day, self._seed = day, seed
        self._size = round(scene.width_m / M_PER_PX), round(scene.height_m / M_PER_PX)
        self._image: NDArray[Any] = np.empty((*self._size[::-1], 4), np.uint8)  # the fourth band is the mottling
        self._heights = np.zeros(self._size[::-1], np.uint8)
        self._crown = cache(self._make_crown)
        cv2.rectangle(self._image, (0, 0), self._size, (*Cover.MEADOW.colours[day.season], Cover.MEADOW.mottling), -1)

    def lay(self, shape: Area | Line, index: int) -> None:
        colour, mottling = shape.cover.colours[self._day.season], shape.cover.mottling
        if isinstance(shape, Line):
            thickness = max(1, round(shape.width_m / M_PER_PX) - 1)
            paint = *colour, mottling
            cv2.polylines(self._image, [_fixed(shape.points)], False, paint, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
            return
        self._fill(shape.outline, (*_dimmed(colour, shape.brightness), mottling))
        if shape.furrows:
            self._plough(shape.outline, shape.furrows, np.random.default_rng(index))

    def mottle(self) -> None:
        """Vary the ground at every scale, and most where it is natural."""
        rng = np.random.default_rng(self._seed)
        noise = np.zeros((2, 2, 3), np.float32)
        for cell_px, strength, tint in ((256, 7, 3), (96, 7, 3), (32, 7, 2.5), (12, 7, 2), (3, 9, 1)):
            width, height = (side // cell_px + 2 for side in self._size)
            layer = rng.standard_normal((height, width, 2), np.float32) @ np.array(
                [[strength, strength, strength], [tint * 1.5, 0, tint * 0.3]], np.float32
            )
            noise = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC) + layer
        spread = cv2.resize(noise.clip(-127, 127).astype(np.int8).view(np.uint8) ^ 128, self._size)
        amount = cv2.cvtColor(cv2.extractChannel(self._image, 3), cv2.COLOR_GRAY2RGB)
        gain = cv2.addWeighted(cv2.multiply(spread, amount, scale=1 / 255), 1, amount, -128 / 255, 128)
        self._image = cv2.multiply(cv2.cvtColor(self._image, cv2.COLOR_RGBA2RGB), gain, scale=1 / 128)

    def park(self, pose: Pose, colour: Colour) -> None:
        self._fill(pose.box(4.1, 1.5), colour, height_m=1.3)
        self._fill(pose.moved(-0.2).box(2.4, 1.1), (40, 48, 56))
        self._fill(pose.moved(-0.35).box(1.1, 1.1), colour)

    def build(self, building: Building, rng: random.Random) -> None:
        pose, length_m, width_m, height_m, colour, roof = building
        colour = _dimmed(colour, rng.gauss(1, 0.06))
        eaves = pose.box(length_m, width_m)
        for corner in range(4):
            edge = eaves[[corner - 1, corner]]
            outward = -1j * (edge[1] - edge[0]) / abs(edge[1] - edge[0])
            if (outward * _LEAN.conjugate()).real > 0:
                wall = _dimmed((206, 198, 182), 0.72 + 0.3 * (outward * self._day.sunward.conjugate()).real)
                self._fill(np.r_[edge, edge[::-1] + _LEAN * height_m], wall)
        if roof == "flat":
            self._fill(eaves, _dimmed(colour, 1.15), height_m)
            self._fill(pose.box(length_m - 1.1, width_m - 1.1), _dimmed(colour, 0.92))
            for _ in range(int(length_m * width_m / 110)):
                unit = pose.moved(complex(rng.uniform(-0.4, 0.4) * length_m, rng.uniform(-0.4, 0.4) * width_m))
                grey = _dimmed((170, 174, 180), rng.uniform(0.6, 1.4))
                self._fill(unit.box(rng.uniform(1, 4), rng.uniform(1, 2)), grey, height_m + rng.uniform(0.3, 1.3))
            return
        self._fill(eaves, _dimmed(colour, 0.7), height_m)
        pitch = min(0.7, 7 / width_m)
        half_m = max(length_m - width_m, 0) / 2 if roof == "hip" else length_m / 2
        west, east = pose.at(np.array([-half_m, half_m], complex))
        faces = [(-1j, [eaves[0], eaves[1], east, west]), (1j, [eaves[2], eaves[3], west, east])]
        if roof == "hip":
            faces += [(1, [eaves[1], eaves[2], east]), (-1, [eaves[3], eaves[0], west])]
        for downhill, corners in faces:
            self._fill(np.array(corners), _dimmed(colour, self._day.brightness(pitch * downhill * pose.axis)))
        if width_m > 7:
            self._fit_out(building, rng)

    def grow(self, tree: Tree, index: int) -> None:
        radius_px = round(tree.radius_m / M_PER_PX)
        shading, heights = self._crown(index % _CROWN_SHAPES, radius_px)
        left, top = (round(value / M_PER_PX) - radius_px for value in (tree.at.real, tree.at.imag))
        view = np.s_[max(top, 0) : max(top + 2 * radius_px, 0), max(left, 0) : max(left + 2 * radius_px, 0)]
        below = self._heights[view]
        if below.size:
            own = np.s_[max(-top, 0) : max(-top, 0) + below.shape[0], max(-left, 0) : max(-left, 0) + below.shape[1]]
            colours = _EVERGREENS if tree.evergreen else self._day.leaves
            colour = np.array(colours[index // _CROWN_SHAPES % len(colours)], np.float32)[:, None] / 128
            leaves = cv2.transform(shading[own], colour)
            cv2.copyTo(leaves, cv2.compare(heights[own], below, cv2.CMP_GT), self._image[view])
            np.maximum(below, heights[own], out=below)

    def lit(self) -> Pixels:
        day, heights = self._day, self._heights
        # The height below which each spot is in shadow, spread away from the sun in doubling steps.
        shadow, (width, height) = heights.copy(), self._size
        for reach_px in (1, 2, 4, 8, 16, 32, 64):
            step = -day.sunward * reach_px
            x, y = round(step.real), round(step.imag)
            drop = round(math.hypot(x, y) * M_PER_PX * math.tan(math.radians(day.sun_elevation_deg)) * _STEPS_PER_M)
            source = shadow[max(-y, 0) : height - max(y, 0), max(-x, 0) : width - max(x, 0)]
            target = shadow[max(y, 0) : height - max(-y, 0), max(x, 0) : width - max(-x, 0)]
            np.maximum(target, cv2.subtract(source, np.array([float(drop)])), out=target)
        shaded = cv2.GaussianBlur(cv2.convertScaleAbs(cv2.subtract(shadow, heights), alpha=36), (3, 3), 0)
        enclosed = cv2.subtract(cv2.blur(heights, (15, 15)), heights)  # ground beside a wall sees less sky
        darkness = cv2.addWeighted(shaded, 0.8, enclosed, 1.3, 0)
        ramp = np.linspace(day.sunlight, np.array(day.shade) * 0.85, 256).astype(np.uint8)[:, None]
        image = cv2.multiply(self._image, cv2.applyColorMap(darkness, ramp), scale=1 / 200)
        cv2.setRNGSeed(self._seed + day.season)
        grain = cv2.randu(np.empty_like(heights), np.array([0]), np.array([9]))
        image = cv2.add(cv2.GaussianBlur(image, (3, 3), 0.5), cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB))
        grading = _SATURATION * np.eye(3) + (1 - _SATURATION) * np.array([0.3, 0.55, 0.15])
        return np.asarray(cv2.transform(image, np.c_[grading, np.array(day.haze) - 4]), np.uint8)

    def _fill(self, outline: Points, colour: Colour, height_m: float = 0) -> None:
        points = [_fixed(outline)]
        cv2.fillPoly(self._image, points, colour, cv2.LINE_AA, _SUBPIXEL_BITS)
        if height_m:
            cv2.fillPoly(self._heights, points, (height_m * _STEPS_PER_M,), cv2.LINE_8, _SUBPIXEL_BITS)

    def _plough(self, outline: Points, direction: complex, rng: np.random.Generator) -> None:
        corners = _fixed(outline) >> _SUBPIXEL_BITS
        (left, top), (right, bottom) = corners.min(0).clip(0), corners.max(0).clip(0)
        view = self._image[top:bottom, left:right]
        if not view.size:
            return
        # Streaks: a noise image of few columns, stretched along the furrows.
        rows = np.arange(2048)[:, None]
        streaks = 128 + 2.2 * rng.standard_normal((2048, 12)) + 3 * np.sin(rows * math.tau / rng.uniform(5, 9))
        streaks += 2.5 * np.repeat(rng.standard_normal((128, 1)), 16, 0) - 13 * np.isin(rows % 72, (0, 1, 7, 8))
        matrix = np.array([[direction.real / 150, direction.imag / 150, 6], [-direction.imag, direction.real, 1024]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        gain = cv2.warpAffine(streaks.astype(np.uint8), matrix, view.shape[1::-1], None, flags, cv2.BORDER_REFLECT)
        mask = cv2.fillPoly(np.zeros_like(gain), [corners - (left, top)], (1,))
        cv2.copyTo(cv2.multiply(view, cv2.merge([gain] * 4), scale=1 / 128), mask, view)

    def _fit_out(self, building: Building, rng: random.Random) -> None:
        """Solar panels, roof lights and a chimney."""
        pose, length_m, width_m, height_m, _, roof = building
        room_m = max(length_m - (width_m if roof == "hip" else 2), 2)
        if rng.random() < 0.16:
            southern = pose.moved(0.25j * width_m * math.copysign(1, pose.axis.real))
            for along_m in np.r_[-room_m / 2 + 0.6 : room_m / 2 : 1.5]:
                self._fill(southern.moved(along_m).box(1.0, width_m * 0.3), (42, 52, 78))
        for _ in range(rng.randrange(4)):
            light = pose.moved(complex(rng.uniform(-0.5, 0.5) * room_m, rng.choice((-0.25, 0.25)) * width_m))
            self._fill(light.box(0.5, 0.8), rng.choice(((196, 204, 212), (58, 66, 78))))
        chimney = pose.moved(complex(rng.uniform(-0.5, 0.5) * room_m, 0.8))
        self._fill(chimney.box(0.6, 0.5), (176, 164, 152), height_m + 1.2)

    def _make_crown(self, shape: int, radius_px: int) -> tuple[Pixels, Pixels]:
        """A tree's shading (128 is level ground) and heights."""
        dome = cv2.resize(_dome(shape), (2 * radius_px, 2 * radius_px), interpolation=cv2.INTER_AREA)
        south, east = np.gradient(dome * radius_px)
        slope = -(east + 1j * south)
        speckle = np.random.default_rng(shape).normal(1, 0.1, dome.shape)
        shading = (
            128 * self._day.brightness(slope / np.maximum(np.abs(slope) / 1.5, 1)) * (0.78 + 0.45 * dome) * speckle
        )
        heights = (dome > 0.12) * (dome * 0.8 + 1.1) * radius_px * M_PER_PX * _STEPS_PER_M
        return shading.clip(0, 255).astype(np.uint8), heights.astype(np.uint8)


@cache
def _dome(shape: int) -> NDArray[np.float32]:
    """A crown of radius 1, as the heights of many round boughs."""
    rng = random.Random(shape)
    axis = np.linspace(-1, 1, 64, dtype=np.float32)
    plane, dome = axis + 1j * axis[:, None], np.zeros((64, 64), np.float32)
    for _ in range(46):
        radius, at = rng.uniform(0.14, 0.3), cmath.rect(0.76 * math.sqrt(rng.random()), rng.uniform(0, math.tau))
        bough = np.sqrt(np.maximum(radius**2 - np.abs(plane - at) ** 2, 0))
        dome = np.maximum(dome, (bough > 0) * (bough + 0.7 * math.sqrt(0.64 - abs(at) ** 2) + rng.uniform(0, 0.12)))
    return dome


def _fixed(points: Points) -> NDArray[np.int32]:
    """Metres as the fixed-point pixel coordinates that OpenCV draws with."""
    scaled = (points / M_PER_PX - (0.5 + 0.5j)) * (1 << _SUBPIXEL_BITS)
    return scaled.view(np.float64).astype(np.int32).reshape(-1, 2)


def _dimmed(colour: Colour, brightness: float) -> Colour:
    return tuple(value * brightness for value in colour)
