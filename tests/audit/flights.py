"""Made-up flights with the errors of real ones, and faults to plant in their records."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from geoviewer.geo.frames import LocalFrame, LonLat
from geoviewer.geo.photo import Photo, Recorded
from geoviewer.geo.placement import Placement
from geoviewer.geo.results import CameraPose, Prediction, Record, Status

ORIGIN = LonLat(8.5, 47.4)


def survey(seconds):
    """East and west along legs 300 m long, at 10 m/s."""
    leg, along = np.divmod(10 * seconds, 300 + 30 * np.pi)
    turn = np.maximum(along - 300, 0) / 30
    east = np.minimum(along, 300) + 30 * np.sin(turn)
    return np.where(leg % 2, 300 - east, east) + 1j * (60 * leg + 30 * (1 - np.cos(turn)))


def roaming(seconds):
    """The same legs at 3 to 13 m/s."""
    return survey(0.8 * seconds + 4 * np.sin(seconds / 8))


def straight(seconds):
    return 10 * seconds * np.exp(0.5j)


def fly(
    seed=0, path=roaming, count=60, *, origin=ORIGIN, uneven=0.3, tilt_deg=0, climb_m=0, lag_s=0, mount_deg=0, noise_m=1
):
    """Nose first, a photo about every 3 s. The log is `lag_s` late, and does not know of `mount_deg` of tilt.

    The GNSS has a bias, wanders and jitters. Cameras are solved with a pitch that is off by up to 5° in common, and
    an altitude up to 10% low. One photo in ten is not located.
    """
    rng, frame = np.random.default_rng(seed), LocalFrame(origin)

    def noise(sigma):
        return rng.normal(0, sigma, (count, 2)) @ [1, 1j]

    def heading_deg(seconds):
        return (90 - np.angle(path(seconds + 0.01) - path(seconds), deg=True)) % 360

    def places(points):
        return [LonLat(*pair) for pair in frame.to_lonlat(np.c_[points.real, points.imag]).tolist()]

    seconds = np.cumsum(3 * rng.uniform(1 - uneven, 1 + uneven, count))
    height_m, forward = 100 + climb_m * np.sin(seconds / 20), np.exp(1j * np.radians(90 - heading_deg(seconds)))
    tilts_deg = tilt_deg + mount_deg + rng.normal(0, 0.5, count)
    centre = path(seconds) + height_m * np.tan(np.radians(tilts_deg)) * forward + noise(0.8)
    wander = 1.5 * (np.sin(seconds[:, None] / rng.uniform(20, 90, 2) + rng.uniform(0, 7, 2)) @ [1, 1j])
    gnss = path(seconds - lag_s) + noise(1.5)[0] + wander + noise(noise_m)
    seen_deg = tilts_deg + rng.uniform(-5, 5) + rng.normal(0, 2, count)
    roll_deg = rng.uniform(-3, 3) + rng.normal(0, 2, count)
    altitude_m = height_m * (rng.uniform(0.9, 1) + rng.normal(0, 0.025, count))
    camera = centre - altitude_m * np.tan(np.radians(seen_deg)) * forward + noise(3)
    yaw_deg = (heading_deg(seconds - lag_s) + rng.normal(0, 1.2) + rng.normal(0, 2, count)) % 360
    top_deg = heading_deg(seconds) + rng.normal(0, 1, count)

    records = []
    for n, (recorded_at, centre_at, camera_at) in enumerate(zip(*map(places, (gnss, centre, camera)), strict=True)):
        name, time = f"{n:05}.jpg", datetime(2024, 6, 1) + timedelta(seconds=seconds[n])
        recorded = Recorded(
            recorded_at, height_m[n], 400 + height_m[n], yaw_deg[n], tilt_deg - 90, hfov_deg=73.7, time=time
        )
        prediction = Prediction(
            name,
            Status.LOCATED,
            placement=Placement.overhead(centre_at, 1.5 * altitude_m[n], 1.1 * altitude_m[n], top_deg[n]),
            camera=CameraPose(camera_at, altitude_m[n], seen_deg[n] - 90, roll_deg[n], uncertainty_m=4.0),
            altitude_m=altitude_m[n],
            uncertainty_m=2.0,
        )
        photo = Photo(name, Path("/flights/made-up", name), (4000, 3000), recorded)
        records.append(Record(photo, Prediction(name, Status.NOT_LOCATED) if n % 10 == 7 else prediction))
    return records


def rewritten(records, rows=None, **changes):
    """Each change is a function of the recorded value, applied in `rows` or everywhere."""

    def changed(record):
        old = record.photo.recorded
        new = replace(old, **{field: change(getattr(old, field)) for field, change in changes.items()})
        return replace(record, photo=replace(record.photo, recorded=new))

    return [changed(record) if rows is None or n in rows else record for n, record in enumerate(records)]


def moved(records, east_m, north_m, rows=None):
    return rewritten(records, rows, position=lambda place: LocalFrame(place).point((east_m, north_m)))


def drifting(records, east_m, north_m, start=0):
    shares = np.linspace(0, 1, len(records) - start)
    return records[:start] + [
        moved([r], s * east_m, s * north_m)[0] for r, s in zip(records[start:], shares, strict=True)
    ]


def turned(records, angle_deg, rows=None):
    return rewritten(records, rows, heading_deg=lambda old: (old + angle_deg) % 360)


def out_of_step(records, rows=1, start=0):
    """From `start`, each photo has the row of the one `rows` before it, and its own time."""
    tags = [record.photo.recorded for record in records]
    sources = [n if n < start else min(max(n - rows, 0), len(tags) - 1) for n in range(len(tags))]
    return [
        replace(record, photo=replace(record.photo, recorded=replace(tags[source], time=tag.time)))
        for record, tag, source in zip(records, tags, sources, strict=True)
    ]


def names(records, rows):
    """Of the located photos among `rows`."""
    return tuple(records[n].photo.name for n in rows if records[n].placement)
