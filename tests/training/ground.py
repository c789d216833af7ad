"""Made-up ground, and the benchmarks' layouts filled with it."""

import json

import cv2
import numpy as np
from PIL import Image

from geoviewer.geo.frames import LocalFrame, LonLat

FRAME = LocalFrame(LonLat(120.3, 30.3))


def ground(seed, side_px=256):
    """Something like roofs and roads."""
    random = np.random.default_rng(seed)
    image = cv2.resize(random.integers(60, 150, (6, 6, 3), np.uint8), (side_px, side_px))
    for _ in range(side_px**2 // 900):
        box = cv2.boxPoints((random.uniform(0, side_px, 2), random.uniform(5, 28, 2), random.uniform(0, 90)))
        cv2.fillPoly(image, [box.astype(np.int32)], random.integers(0, 255, 3).tolist())
    for _ in range(side_px // 80):
        cv2.line(image, *random.integers(0, side_px, (2, 2)).tolist(), (200, 200, 200), 4)
    return image


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def write_imagery(folder, places=4, side_px=420):
    for place in range(places):
        save(folder / f"place{place}.png", ground(place, side_px))
    return folder


def write_views(folder, places, names):
    """Each view of a place is its ground, moved by a few pixels."""
    for place in places:
        for index, name in enumerate(names):
            save(folder / place / name, ground(abs(int(place)))[4 * index :][:224, :224])


def write_university(root, drone=("image-01.jpeg", "image-54.jpeg"), satellite=("map.jpg",), digits=4):
    trained, queried, others = ([f"{n:0{digits}}" for n in ns] for ns in ((1, 2, 3), (4, 5), (6,)))
    for view, names in (("drone", drone), ("satellite", satellite)):
        write_views(root / "train" / view, trained, names)
        write_views(root / "test" / f"query_{view}", queried, names)
        write_views(root / "test" / f"gallery_{view}", queried + others, names)
    return root


def write_ul14(root, height_m=150, spots=((0.2, -0.1), (-0.15, 0.1), (0, 0.15)), sides_px=(480, 560, 640), swap=False):
    """The ground is 0.5 m a pixel, and the camera is the paper's."""
    world, half = ground(7, 1024), round(height_m * 1.0797)
    photo = world[512 - half : 512 + half, 512 - half : 512 + half]
    for place in ("Town", "Farm"):
        save(root / f"train/{place}_{height_m}_0/UAV/0.JPG", photo)
        save(
            root / f"train/{place}_{height_m}_0/Satellite/0.tif",
            cv2.resize(np.pad(world, [(516,), (516,), (0,)]), (1280, 1280)),
        )
    sample, labels, tiles = root / f"test/Campus_{height_m}_0", {}, {}
    save(sample / "UAV/0.JPG", photo)
    for index, (spot, side) in enumerate(zip(spots, sides_px, strict=True)):
        x, y = np.round((np.array(spot) + 0.5) * side).astype(int)
        save(sample / f"Satellite/{index}.jpg", cv2.resize(world[512 - y :, 512 - x :][:side, :side], (768, 768)))
        labels[f"{index}.jpg"] = [y * 768 / side, x * 768 / side][:: -1 if swap else 1]
        corners = FRAME.to_lonlat([(-x / 2, y / 2), ((side - x) / 2, (y - side) / 2)]).ravel().tolist()
        tiles[f"{index}.jpg"] = dict(zip(("tl_E", "tl_N", "br_E", "br_N"), corners, strict=True), map_size=side)
    (sample / "labels.json").write_text(json.dumps(labels))
    (sample / "GPS_info.json").write_text(
        json.dumps({"UAV": dict(zip("EN", FRAME.origin, strict=True)), "Satellite": tiles})
    )
    return root


def write_visloc(root):
    """Flight 01 has one photo, taken heading east. Flight 07 has no angles."""
    world = ground(8, 1400)
    (west, north), (east, south) = FRAME.to_lonlat([(-350, 350), (350, -350)])
    lon, lat = FRAME.to_lonlat((20, -30))
    ranges = ["mapname,LT_lat_map,LT_lon_map,RB_lat_map,RB_lon_map,region"]
    for flight, angles, values in (("01", ",Omega,Kappa,Phi1,Phi2", ",0,0,90,91"), ("07", "", "")):
        save(root / flight / f"satellite{flight}.tif", world)
        save(root / flight / f"drone/{flight}_0001.JPG", np.rot90(world[760 - 170 : 760 + 170, 740 - 130 : 740 + 130]))
        rows = f"num,filename,date,lat,lon,height{angles}\n1,{flight}_0001.JPG,2018-09-16,{lat},{lon},466{values}\n"
        (root / flight / f"{flight}.csv").write_text(rows)
        ranges.append(f"satellite{flight}.tif,{north},{west},{south},{east},Somewhere")
    (root / "satellite_coordinates_range.csv").write_text("\n".join(ranges))
    return root


def finish(generator):
    """Its result, and what it yielded on the way."""
    events = []
    try:
        while True:
            events.append(next(generator))
    except StopIteration as end:
        return end.value, events
