"""What fills a block of a generated town."""

import math
import random
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely
import shapely.ops
from shapely import Polygon

from geoviewer.demo.scene import Area, Building, Colour, Cover, Line, Points, Pose, Scene
from geoviewer.demo.shapes import CIRCLE, cut, extent, fit, holds, parts, points_of, polygon, scatter, walk

_TILES = ((168, 98, 72), (150, 84, 64), (182, 116, 84), (134, 86, 70), (160, 106, 86), (116, 84, 72))
_SLATES = ((84, 86, 92), (106, 106, 110), (70, 71, 76), (140, 138, 134))
_SHEETS = ((204, 206, 206), (170, 174, 178), (150, 150, 146), (112, 134, 156), (188, 182, 168))
_CROPS = (Cover.WHEAT, Cover.BARLEY, Cover.MAIZE, Cover.CLOVER, Cover.SOIL, Cover.WHEAT)


def houses(rng: random.Random, scene: Scene, block: Polygon) -> None:
    for lot, front, frontage_m in _lots(rng, block, 680):
        outline = points_of(lot)
        scene.ground.append(Area(outline, rng.choice((Cover.LAWN, Cover.LAWN, Cover.DRY_LAWN)), rng.gauss(1, 0.07)))
        scene.ground.append(Line(outline, rng.uniform(0.3, 1), Cover.UNDERGROWTH))
        length_m, depth_m = min(rng.uniform(10, 16), frontage_m - 4), rng.uniform(7.5, 10)
        setback_m, side = rng.uniform(2.5, 5.5), rng.choice((-1, 1))
        pose = front.moved(-side * 1.2 + 1j * (setback_m + depth_m / 2))
        built = length_m > 7 and holds(lot, pose.box(length_m, depth_m))
        if built:
            _house(rng, scene, lot, Building(pose, length_m, depth_m, rng.uniform(5, 8), _roofing(rng), "gable"))
            drive = front.moved(side * (length_m / 2 + 0.6) + 1j * (setback_m + 5) / 2, 1j)
            paving = rng.choice((Cover.PAVING, Cover.COBBLES, Cover.GRAVEL, Cover.OLD_ASPHALT))
            scene.ground.append(Area(drive.box(setback_m + 5, 3.6), paving, rng.gauss(1, 0.06)))
            scene.parking.append(drive.moved(-0.5))
            scene.buildings.append(Building(drive.moved(setback_m / 2 + 5), 5.5, 3.4, 2.7, _roofing(rng, 0.2), "flat"))
        for at in scatter(rng, lot, rng.uniform(70, 220)):
            if not built or abs(at - pose.origin) > length_m / 2 + 2.5:
                scene.plant(rng, at, 1.2, 5.5)
        for spot in walk(outline[rng.randrange(len(outline) - 1) :][:2], 1.5):
            scene.plant(rng, spot.origin, 0.9, 1.4, evergreen=1)


def terraces(rng: random.Random, scene: Scene, block: Polygon) -> None:
    scene.ground.append(Area(points_of(block), Cover.COBBLES))
    for yard in parts(block.buffer(-11)):
        for lot, _, _ in _lots(rng, yard, 260):
            cover = rng.choice((Cover.LAWN, Cover.LAWN, Cover.PAVING, Cover.OLD_ASPHALT, Cover.DRY_LAWN))
            scene.ground.append(Area(points_of(lot), cover, rng.gauss(0.95, 0.07)))
            pose, length_m, width_m = extent(lot)
            if rng.random() < 0.45:
                size_m = length_m * rng.uniform(0.3, 0.6), min(width_m * 0.5, 7)
                scene.buildings.append(Building(pose, *size_m, rng.uniform(3, 5), _roofing(rng, 0.4), "flat"))
            elif cover is Cover.OLD_ASPHALT:
                scene.parking += [pose.moved(2.7 * bay, 1j) for bay in (-1, 0, 1)]
            else:
                scene.plant(rng, pose.moved(rng.uniform(-3, 3)).origin, 2.5, 6.5)
    for ring in parts(block.buffer(-5.6, join_style="mitre").simplify(1.5)):
        corners = points_of(ring).tolist()
        for start, end in pairwise(corners):
            pose, done_m, total_m = Pose(start, (end - start) / abs(end - start)), -3.0, abs(end - start) + 3
            while total_m - done_m > 6:
                length_m = min(rng.uniform(8, 19), total_m - done_m)
                depth_m, height_m = rng.uniform(9, 11.5), rng.uniform(8, 13)
                middle = pose.moved(done_m + length_m / 2)
                scene.buildings.append(Building(middle, length_m, depth_m, height_m, _roofing(rng, 0.8), "gable"))
                done_m += length_m + (4 if rng.random() < 0.1 else 0)


def farmland(rng: random.Random, scene: Scene, block: Polygon) -> None:
    for plot in _pieces(rng, block, 15_000, bend=0.04):
        outline, (pose, length_m, width_m) = points_of(plot), extent(plot)
        use = rng.random()
        if use < 0.17:
            scene.ground.append(Area(outline, Cover.UNDERGROWTH))
            for at in scatter(rng, plot, 24):
                scene.plant(rng, at, 2.8, 7, evergreen=0.5 + 0.6 * math.sin(at.real / 31 + at.imag / 43))
            continue
        if use < 0.27:
            scene.ground.append(Area(outline, Cover.DRY_LAWN, furrows=pose.axis))
            rows = np.add.outer(np.r_[-length_m / 2 : length_m / 2 : 6], 1j * np.r_[-width_m / 2 : width_m / 2 : 8])
            spots = pose.at(rows.ravel())
            for at in spots[shapely.contains_xy(plot.buffer(-4), spots.real, spots.imag)].tolist():
                if rng.random() < 0.9:
                    scene.plant(rng, at, 1.6, 3, evergreen=0)
        else:
            for field in parts(plot.buffer(-4).buffer(2.5)):
                scene.ground.append(Area(points_of(field), rng.choice(_CROPS), rng.gauss(1, 0.05), pose.axis))
            for at in scatter(rng, plot, 7000):
                scene.plant(rng, at, 3.5, 8, evergreen=0)
        phase = rng.uniform(0, math.tau)
        for step, spot in enumerate(walk(outline, 3.5)):
            if math.sin(step / 9 + phase) + rng.gauss(0, 0.4) > 0.55:
                scene.plant(rng, spot.moved(1j * rng.gauss(0, 0.8)).origin, 1.3, 5.5, evergreen=0.05)


def sports_ground(rng: random.Random, scene: Scene, block: Polygon) -> None:
    pose, share = fit(block, 150, 92)
    scene.ground.append(Area(points_of(block), Cover.LAWN))
    bend = np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 24))

    def oval(radius_m: float) -> Points:
        half = 38 + radius_m * bend
        return pose.at(share * np.r_[half, -half, half[0]])

    scene.ground += [Area(oval(42), Cover.PAVING), Area(oval(40), Cover.CLAY), Area(oval(32), Cover.TURF)]
    scene.ground += [Line(oval(radius_m), 0.1, Cover.PAINT) for radius_m in (32, 34.6, 37.2, 40)]
    for stripe in np.r_[-40.5:45:12]:
        scene.ground.append(Area(pose.moved(stripe * share).box(6 * share, 56 * share), Cover.MOWN_TURF))
    for along_m, length_m, width_m in ((-22, 44, 56), (22, 44, 56), (-37, 14, 33), (37, 14, 33)):
        _outline(scene, pose.moved(along_m * share).box(length_m * share, width_m * share))
    _outline(scene, pose.at(8 * share * CIRCLE))
    scene.buildings.append(Building(pose.moved(46j * share), 52 * share, 8, 7, _SHEETS[0], "flat"))
    _grove(rng, scene, block - polygon(oval(44)).buffer(7), 110)


def tennis_club(rng: random.Random, scene: Scene, block: Polygon) -> None:
    pose, share = fit(block, 52, 34)
    scene.ground += [Area(points_of(block), Cover.LAWN), Area(pose.box(52 * share, 34 * share), Cover.CLAY, 1.08)]
    for court in (-16, 0, 16):
        for length_m, width_m in ((23.8, 11), (23.8, 8.2), (12.8, 8.2), (12.8, 0), (0, 12)):
            _outline(scene, pose.moved(court * share, 1j).box(length_m * share, width_m * share))
    _grove(rng, scene, block - polygon(pose.box(52 * share + 8, 34 * share + 8)), 70)


def superstore(rng: random.Random, scene: Scene, block: Polygon) -> None:
    pose, share = fit(block, 130, 72)
    length_m, width_m = 130 * share, 72 * share
    scene.ground += [Area(points_of(block), Cover.DRY_LAWN)]
    scene.ground += [Area(points_of(yard), Cover.ASPHALT, 1.05) for yard in parts(block.buffer(-6).buffer(3))]
    scene.buildings.append(Building(pose.moved(length_m * 0.28), length_m * 0.44, width_m, 8, _SHEETS[0], "flat"))
    spare = block.buffer(-6) - polygon(pose.moved(length_m * 0.28).box(length_m * 0.44 + 14, width_m + 10))
    for along_m in np.r_[-90:90:16.5]:
        for across_m in np.r_[-60:60:2.6]:
            bays = pose.moved(complex(along_m, across_m))
            if holds(spare, bays.box(9, 2)):
                scene.ground.append(Area(bays.moved(1.3j).box(10, 0.02), Cover.PAINT, 0.85))
                scene.parking += [bays.moved(2.5), bays.moved(-2.5)]
    for spot in walk(points_of(block), 11):
        scene.plant(rng, spot.origin, 1.5, 3.5)


def works(rng: random.Random, scene: Scene, block: Polygon) -> None:
    for yard in _pieces(rng, block, 3600):
        cover = rng.choice((Cover.PAVING, Cover.OLD_ASPHALT, Cover.GRAVEL))
        scene.ground.append(Area(points_of(yard), cover, 0.95))
        _, length_m, width_m = extent(yard)
        pose, share = fit(yard, length_m * 0.8, width_m * 0.8)
        length_m, width_m = length_m * 0.8 * share, width_m * 0.8 * share
        shed = pose.moved(-3j), length_m, max(width_m - 8, 4), rng.uniform(6, 9), rng.choice(_SHEETS)
        scene.buildings.append(Building(*shed, rng.choice(("flat", "gable"))))
        for along_m in np.r_[-length_m / 2 : length_m / 2 : 3]:
            scene.parking.append(pose.moved(complex(along_m, width_m / 2 - 2), 1j))


def park(rng: random.Random, scene: Scene, block: Polygon) -> None:
    pose, share = fit(block, 70, 50)
    waves = sum(rng.uniform(0.06, 0.16) * np.cos(n * np.angle(CIRCLE) + rng.uniform(0, 6)) for n in (2, 3, 4))
    shore = share * (1 + waves) * (22 * CIRCLE.real + 14j * CIRCLE.imag)
    scene.ground += [Area(points_of(block), Cover.LAWN, 1.08), Line(pose.at(shore * 1.45), 2.2, Cover.GRAVEL)]
    loop = pose.at(shore * 1.45)
    for gate in walk(points_of(block), block.length / 5):
        scene.ground.append(Line(np.array([gate.origin, loop[np.abs(loop - gate.origin).argmin()]]), 2, Cover.GRAVEL))
    scene.ground += [Area(pose.at(shore), Cover.SHALLOWS), Area(pose.at(shore * 0.88), Cover.WATER)]
    _grove(rng, scene, block - polygon(loop).buffer(3), 105)


def church_square(rng: random.Random, scene: Scene, block: Polygon) -> None:
    pose, share = fit(block, 52, 32)
    scene.ground.append(Area(points_of(block), Cover.PAVING, 1.08))
    scene.ground += [Area(points_of(green), Cover.LAWN) for green in parts(block.buffer(-9).buffer(4))]
    scene.ground.append(Area(pose.box(54 * share, 22 * share), Cover.GRAVEL))
    copper = 104, 150, 134
    scene.buildings += [
        Building(pose.moved(7 * share, 1j), 27 * share, 10 * share, 13, copper, "gable"),
        Building(pose, 40 * share, 14 * share, 15, copper, "hip"),
        Building(pose.moved(-19 * share), 8.5 * share, 8.5 * share, 25, _SLATES[1], "hip"),
    ]
    for ring in parts(block.buffer(-4)):
        for spot in walk(points_of(ring), 10):
            scene.plant(rng, spot.origin, 2.6, 4.2, evergreen=0)


def _house(rng: random.Random, scene: Scene, lot: Polygon, house: Building) -> None:
    """The house, and what lies in the garden behind it."""
    back = house.pose.moved(0.5j * house.width_m)
    side = rng.choice((-1, 1)) * (house.length_m / 2 - 3)
    scene.ground.append(Area(house.pose.moved(0.8j).box(house.length_m + 2, house.width_m + 4), Cover.PAVING, 0.95))
    house = house._replace(roof=rng.choice(("gable", "hip")))
    if rng.random() < 0.55:
        wing = house._replace(pose=back.moved(side, 1j), length_m=house.width_m, width_m=6)
        scene.buildings.append(wing._replace(height_m=house.height_m - 0.5))
    scene.buildings.append(house)
    garden, use = back.moved(-side + 1j * rng.uniform(5, 8), rng.choice((1, 1j))), rng.random()
    if not holds(lot, garden.box(8, 5)):
        return
    if use < 0.22:
        scene.ground += [Area(garden.box(8.5, 5.2), Cover.PAVING, 1.2), Area(garden.box(6.5, 3.2), Cover.POOL)]
    elif use < 0.5:
        scene.ground.append(Area(garden.box(8, 5), Cover.SOIL, 0.8, garden.axis))
    elif use < 0.8:
        scene.buildings.append(Building(garden.moved(2), 4, 3, 2.4, rng.choice(_SHEETS + _SLATES), "gable"))


def _roofing(rng: random.Random, tiled: float = 0.62) -> Colour:
    return rng.choice(_TILES if rng.random() < tiled else _SLATES)


def _pieces(rng: random.Random, shape: Polygon, most_m2: float, bend: float = 0) -> Iterator[Polygon]:
    if shape.area < most_m2 * rng.uniform(0.8, 1.2):
        yield shape
        return
    for part in parts(shapely.ops.split(shape, cut(rng, shape, bend))):
        yield from _pieces(rng, part, most_m2, bend)


def _lots(rng: random.Random, block: Polygon, most_m2: float) -> Iterator[tuple[Polygon, Pose, float]]:
    """Each lot, the middle of its frontage (with the lot on the +1j side), and the frontage's length."""
    kerb = block.exterior
    for lot in _pieces(rng, block, most_m2):
        if lot.area < 20:
            continue
        corners = points_of(shapely.orient_polygons(lot.simplify(0.8)))
        edges, middles = np.diff(corners), (corners[1:] + corners[:-1]) / 2
        on_street = shapely.distance(kerb, shapely.points(middles.real, middles.imag)) < 1
        best = int((np.abs(edges) + 1000 * on_street).argmax())
        yield lot, Pose(middles[best], edges[best] / abs(edges[best])), abs(edges[best])


def _outline(scene: Scene, points: Points) -> None:
    scene.ground.append(Line(np.r_[points, points[0]], 0.1, Cover.PAINT))


def _grove(rng: random.Random, scene: Scene, ground: shapely.Geometry, m2_each: float) -> None:
    for part in parts(ground):
        for at in scatter(rng, part, m2_each):
            scene.plant(rng, at, 2.5, 7.5, evergreen=0.12)
