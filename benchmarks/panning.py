"""Panning to new ground, beside QGIS: xvfb-run python benchmarks/panning.py MOSAIC [PYTHON_WITH_QGIS]

Both draw the same views of a large mosaic. A jump goes to a far place. A pan follows it after half a second, and
moves by two thirds of the view. QGIS runs in a process of its own, in the mosaic's coordinate system, with its default
resampling.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

SCALES, VIEWS = (1, 2), 8  # mosaic pixels to a screen pixel, and jumps at each
PAN_PX, PAUSE_S = 420, 0.5


def qgis(mosaic, size_px, views):
    from qgis.core import QgsApplication, QgsMapRendererParallelJob, QgsMapSettings, QgsRasterLayer, QgsRectangle
    from qgis.PyQt.QtCore import QSize

    application = QgsApplication([], False)
    application.initQgis()
    layer, settings, seconds = QgsRasterLayer(mosaic, "mosaic"), QgsMapSettings(), []
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(*size_px))
    whole = layer.extent()
    for across, up, scale, pan_px in views:
        x, y = whole.xMinimum() + across * whole.width(), whole.yMinimum() + up * whole.height()
        x += pan_px * scale * layer.rasterUnitsPerPixelX()
        dx, dy = (side * scale * layer.rasterUnitsPerPixelX() / 2 for side in size_px)
        settings.setExtent(QgsRectangle(x - dx, y - dy, x + dx, y + dy))
        start, job = time.perf_counter(), QgsMapRendererParallelJob(settings)
        job.start()
        job.waitForFinished()
        assert job.renderedImage().pixel(5, 5) != job.renderedImage().pixel(300, 300)
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds), flush=True)
    os._exit(0)


def ours(mosaic, views, folder):
    from dataclasses import replace

    from window import Bench

    bench, ready, seconds = Bench(folder), [], []
    canvas = bench.window.map
    bench.state.locating.ready.connect(ready.append)
    bench.state.intake.open([Path(mosaic)])
    bench.stall_until(lambda: ready)

    def pause(seconds):
        end = time.perf_counter() + seconds
        bench.stall_until(lambda: time.perf_counter() > end)

    pause(5)
    west, south, east, north = bench.session.mosaic.bounds
    for across, up, scale, pan_px in views:
        m_per_px = scale * bench.session.mosaic.m_per_px
        centre = {"east_m": west + across * (east - west) + pan_px * m_per_px, "north_m": south + up * (north - south)}
        start, canvas.has_shown_mosaic = time.perf_counter(), False
        canvas.go_to(replace(canvas.view, **centre, m_per_px=m_per_px))
        bench.stall_until(lambda: canvas.has_shown_mosaic, every_ms=1)
        seconds.append(time.perf_counter() - start)
        pause(PAUSE_S)
    return seconds, (canvas.width(), canvas.height())


def main(mosaic, python="/usr/bin/python3"):
    count = VIEWS * len(SCALES)
    places = [((i % 4 + 0.5) / 4, (i // 4 + 0.5) / (count / 4), SCALES[i // VIEWS]) for i in range(count)]
    views = [(*place, pan_px) for place in places for pan_px in (0, PAN_PX)]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GEOVIEWER_CACHE"] = folder
        seconds, size_px = ours(mosaic, views, Path(folder))
        command = [python, __file__, "--qgis", json.dumps([mosaic, size_px, views])]
        environment = {"QT_QPA_PLATFORM": "offscreen", "HOME": folder, "GDAL_PAM_ENABLED": "NO"}
        theirs = json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)
    for kind in sorted({view[2:] for view in views}):
        a, b = (
            1000 * median(each for each, view in zip(times, views, strict=True) if view[2:] == kind)
            for times in (seconds, theirs)
        )
        title = f"{'Pan' if kind[1] else 'Jump'} at 1:{kind[0]}, {size_px[0]} × {size_px[1]} px"
        print(f"| {title} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} |", flush=True)
    os._exit(0)


if __name__ == "__main__":
    qgis(*json.loads(sys.argv[2])) if sys.argv[1] == "--qgis" else main(*sys.argv[1:])
