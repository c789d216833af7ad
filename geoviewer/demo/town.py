"""The plan of a generated town: a river, main roads, and the blocks that side streets cut between them."""

import cmath
import math
import random
from collections.abc import Callable

import numpy as np
import shapely
from shapely import LineString, Polygon

from geoviewer.demo import plots
from geoviewer.demo.scene import Area, Building, Cover, Line, Points, Pose, Scene
from geoviewer.demo.shapes import CIRCLE, cut, line, parts, point, points_of, polygon, scatter, walk

_MAIN_ROAD_M, _STREET_M, _PAVEMENT_M = 9.0, 6.0, 1.8
_STONE = 176, 170, 158
_OVERHANG_M = 40  # the land goes on beyond the picture
_Plot = Callable[[random.Random, Scene, Polygon], None]


def plan_town(seed: int, width_m: float, height_m: float) -> Scene:
    return _Planner(random.Random(seed), Scene(width_m, height_m)).plan()


def plan_depot(seed: int, side_m: float) -> Scene:
    """Sheds in a clearing: a place that no town resembles."""
    rng, scene = random.Random(seed), Scene(side_m, side_m)
    clearing = polygon(side_m * (0.5 + 0.5j + 0.27 * CIRCLE * (1 + 0.15 * np.sin(3 * np.angle(CIRCLE)))))
    scene.ground.append(Area(points_of(shapely.box(0, 0, side_m, side_m)), Cover.UNDERGROWTH))
    track = side_m * np.array([0.5 + 0.5j, 0.2 + 0.2j, 0.1])
    scene.ground.append(Line(track, 6, Cover.GRAVEL))
    plots.works(rng, scene, clearing)
    for at in scatter(rng, shapely.box(0, 0, side_m, side_m) - clearing - line(track).buffer(7), 26):
        scene.plant(rng, at, 2.8, 7, evergreen=0.5)
    return scene


class _Planner:
    def __init__(self, rng: random.Random, scene: Scene) -> None:
        self._rng, self._scene = rng, scene
        self._centre = complex(0.49 * scene.width_m, 0.45 * scene.height_m)
        self._radius_m = max(0.5 * math.sqrt(scene.width_m * scene.height_m), 260)
        self._streets: list[LineString] = []
        turn = cmath.rect(1, rng.uniform(-0.3, 0.3))
        # Each landmark takes the first block of its size, in square metres, that comes near its place.
        self._landmarks: list[tuple[complex, float, _Plot]] = [
            (self._centre + self._radius_m * place * turn, area_m2, plot)
            for place, area_m2, plot in (
                (0.5 - 0.3j, 26_000, plots.sports_ground),
                (-0.1 - 0.1j, 6_000, plots.church_square),
                (-0.6 + 0.05j, 13_000, plots.superstore),
                (-0.25 - 0.55j, 12_000, plots.park),
                (0.75 + 0.3j, 16_000, plots.works),
                (0.3 + 0.1j, 6_000, plots.tennis_club),
            )
        ]

    def plan(self) -> Scene:
        rng, scene = self._rng, self._scene
        land = shapely.box(0, 0, scene.width_m, scene.height_m).buffer(_OVERHANG_M, join_style="mitre")
        course = self._curve(self._centre + 0.42j * self._radius_m, rng.uniform(-0.4, -0.2), 38, 430)
        river = line(course)
        roads = [
            line(self._curve(self._centre, rng.uniform(1.1, 1.35), 22, 700)),
            line(self._curve(self._centre, rng.uniform(-0.15, 0.1), 20, 800)),
        ]
        verges = shapely.union_all([road.buffer(_MAIN_ROAD_M / 2 + _PAVEMENT_M) for road in roads])
        valley = river.buffer(30)
        for district in parts(land - verges - valley):
            self._divide(district)
        self._river(course, valley, verges)
        self._pave(roads, river)
        return scene

    def _curve(self, through: complex, angle: float, swing_m: float, wave_m: float) -> Points:
        reach_m = math.hypot(self._scene.width_m, self._scene.height_m)
        along = np.arange(-reach_m, reach_m, 8.0)
        waves = (np.sin(along * math.tau * n / wave_m + self._rng.uniform(0, math.tau)) / n**1.6 for n in (1, 2.3))
        return Pose(through, cmath.rect(1, angle)).at(along + 1j * swing_m * sum(waves))

    def _divide(self, block: Polygon) -> None:
        rng = self._rng
        if block.area < 150:
            return None
        offset = complex(points_of(block.centroid)[0]) - self._centre
        remoteness = abs(complex(offset.real / 1.1, offset.imag)) / self._radius_m
        for landmark in self._landmarks:
            place, area_m2, plot = landmark
            if area_m2 / 2.2 < block.area < area_m2 and block.distance(point(place)) < 45:
                self._landmarks.remove(landmark)
                return plot(rng, self._scene, block)
        rural = remoteness > rng.uniform(0.85, 1.0)
        if rural and block.area < 32_000:
            return plots.farmland(rng, self._scene, block)
        if block.area < rng.uniform(6_000, 9_500):
            return (plots.terraces if remoteness < 0.33 else plots.houses)(rng, self._scene, block)
        street = cut(rng, block, bend=0.09)
        self._streets += parts(street & block.buffer(_PAVEMENT_M + 2))
        for part in parts(block - street.buffer(_STREET_M / 2 + _PAVEMENT_M)):
            self._divide(part)
        return None

    def _river(self, course: Points, valley: Polygon, verges: Polygon) -> None:
        rng, scene = self._rng, self._scene
        across = 1j * np.exp(1j * np.angle(np.gradient(course)))
        swell = [np.convolve([rng.gauss() for _ in course], np.hanning(9) / 2.2, "same") for _ in range(2)]
        for cover, half_m in (
            (Cover.UNDERGROWTH, 15.5),
            (Cover.GRAVEL, 11.3),
            (Cover.SHALLOWS, 11),
            (Cover.WATER, 9.5),
            (Cover.DEEP_WATER, 6),
        ):
            wobble = 2.4 if cover is Cover.GRAVEL else 1.4
            left, right = (across * (half_m + wobble * side) for side in swell)
            scene.ground.append(Area(np.r_[course + left, (course - right)[::-1]], cover))
        for bank in parts(line(course).buffer(21) - line(course).buffer(12.5) - verges.buffer(4)):
            for at in scatter(rng, bank, 62):
                scene.plant(rng, at, 2, 7, evergreen=0.05)
        scene.ground.append(Line(points_of(valley.buffer(-3)), 2.5, Cover.GRAVEL))

    def _pave(self, roads: list[LineString], river: LineString) -> None:
        rng, scene = self._rng, self._scene
        ways = [
            (street, _STREET_M, rng.choice((Cover.OLD_ASPHALT,) * 2 + (Cover.ASPHALT,))) for street in self._streets
        ]
        ways += [(road, _MAIN_ROAD_M, Cover.ASPHALT) for road in roads]
        scene.ground += [Line(points_of(way), width_m + 2 * _PAVEMENT_M, Cover.PAVING) for way, width_m, _ in ways]
        scene.ground += [Line(points_of(way), width_m, cover) for way, width_m, cover in ways]
        for street in self._streets:
            for pose in list(walk(points_of(street), 6))[2:-2]:
                if rng.random() < 0.3:
                    scene.parking.append(pose.moved(rng.choice((2j, -2j))))
                elif rng.random() < 0.06:
                    patch = pose.moved(1j * rng.uniform(-1, 1)).box(rng.uniform(3, 12), rng.uniform(1.5, 3))
                    scene.ground.append(Area(patch, Cover.ASPHALT, rng.uniform(0.9, 1.15)))
        junction = complex(points_of((roads[0] & roads[1]).centroid)[0])
        for road in roads:
            self._furnish(road, junction, river)
        for cover, radius_m in ((Cover.ASPHALT, 11), (Cover.PAVING, 5), (Cover.LAWN, 4)):
            scene.ground.append(Area(junction + radius_m * CIRCLE, cover))

    def _furnish(self, road: LineString, junction: complex, river: LineString) -> None:
        """Markings, traffic, trees, and the parapets of bridges."""
        rng, scene = self._rng, self._scene
        for pose in walk(points_of(road), 8):
            from_junction_m, from_river_m = abs(pose.origin - junction), river.distance(point(pose.origin))
            if from_river_m < 22:
                scene.buildings += [Building(pose.moved(side), 8.2, 0.5, 4, _STONE, "gable") for side in (6.3j, -6.3j)]
            elif 14 < from_junction_m < 22 or (22 < from_junction_m < 200 and rng.random() < 0.05):
                scene.ground += [Area(pose.moved(1j * bar).box(3.5, 0.45), Cover.PAINT) for bar in np.r_[-3.6:4:1.2]]
                continue
            elif from_junction_m > 22 and rng.random() < 0.25:
                scene.plant(rng, pose.moved(rng.choice((6.8j, -6.8j))).origin, 2.2, 4, evergreen=0)
            if from_junction_m > 14:
                scene.ground.append(Area(pose.box(3, 0.06), Cover.PAINT))
                if rng.random() < 0.3:
                    scene.parking.append(pose.moved(rng.choice((2.2j, -2.2j))))
