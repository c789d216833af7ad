"""Camera and altitude accuracy on synthetic flights: python benchmarks/flights.py CORPUS"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import synthetic

from geoviewer.demo.survey import plan_flight
from geoviewer.geo.frames import distance_m
from geoviewer.geo.results import Prediction, Status
from geoviewer.locate.pipeline import Locator
from geoviewer.mosaic import open_mosaic


def report(title, truths, found):
    placed = [(truth, found[truth.photo.name]) for truth in truths if found[truth.photo.name].status is Status.LOCATED]
    right = [(truth, p) for truth, p in placed if distance_m(p.placement.centre, truth.placement.centre) < 15]
    centre_m = np.array([distance_m(p.placement.centre, truth.placement.centre) for truth, p in right])
    camera_m = np.array([distance_m(p.camera.position, truth.camera) for truth, p in right])

    def error_pct(altitude_of):
        return [100 * abs(altitude_of(p) / truth.shot.altitude_m - 1) for truth, p in right if altitude_of(p)]

    print(
        f"| {title} | {len(right)} of {len(truths)} | {len(placed) - len(right)} | {np.median(centre_m):.2f} "
        f"| {np.median(camera_m):.1f} | {np.mean(camera_m < [p.camera.uncertainty_m for _, p in right]):.0%} "
        f"| {np.median(error_pct(lambda p: p.altitude_m)):.1f} "
        f"| {np.mean(error_pct(lambda p: p.square and p.square.altitude_m)):.1f} "
        f"| {np.mean(error_pct(lambda p: p.square and p.square.direct_altitude_m)):.1f} |",
        flush=True,
    )


def main(corpus, scratch):
    pairs = synthetic.held_out_pairs(corpus)[:25]
    locator = Locator(open_mosaic(synthetic.write_mosaic(pairs, scratch / "mosaic.tif")))

    def run(photos):
        return {event.photo: event for event in locator.run(photos) if isinstance(event, Prediction)}

    print("| Flight | Located | Wrong | Centre, m | Camera, m | In its radius | Altitude, % | SQP, % | Direct, % |")
    route = plan_flight(0, synthetic.side_m(pairs), synthetic.side_m(pairs), 24)
    for tilt_deg, logged in ((0, True), (30, True), (30, False), (45, True)):
        shots = [replace(shot, tilt_deg=tilt_deg, altitude_m=shot.altitude_m * 0.8) for shot in route]
        truths = synthetic.write_flight(pairs, shots, scratch / f"{tilt_deg}-{logged}")
        photos = [truth.photo if logged else synthetic.without_pitch(truth) for truth in truths]
        report(f"{tilt_deg}° tilt, {'logged' if logged else 'not logged'}", truths, run(photos))
    truths = synthetic.write_flight(pairs, synthetic.scattered(pairs, 16, 1, (60, 100), 35), scratch / "single")
    report("Single photos, 35°, logged", truths, {t.photo.name: run([t.photo])[t.photo.name] for t in truths})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
