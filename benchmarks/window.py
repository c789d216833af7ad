"""How fast the window is. Each figure comes from a fresh process, with an empty cache for the demo.

    xvfb-run -s "-screen 0 1280x720x24" python benchmarks/window.py [launch] [demo] [frames] [imports]

The large mosaic is the demo's town repeated to 50,000 px a side, without overviews. Its 10,000 results are made up.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise, product
from pathlib import Path

SIDE_PX, PHOTOS = 50_000, 10_000


def prepare(folder: Path) -> None:
    import shutil

    import numpy as np
    import rasterio
    from PIL import Image

    from geoviewer.demo import synthetic_sample
    from geoviewer.geo.photo import Photo, Recorded
    from geoviewer.geo.placement import Placement
    from geoviewer.geo.results import Prediction, Status
    from geoviewer.mosaic import open_mosaic
    from geoviewer.project import Project

    sample = synthetic_sample(folder)
    shutil.copy(sample.mosaic, folder / "town.tif")
    shutil.copytree(sample.photos, folder / "photos")
    with rasterio.open(sample.mosaic) as town:
        size = f'xSize="{town.width}" ySize="{town.height}"'
        bands = "".join(
            f'<VRTRasterBand dataType="Byte" band="{band}">'
            + "".join(
                f'<SimpleSource><SourceFilename relativeToVRT="1">town.tif</SourceFilename><SourceBand>{band}'
                f'</SourceBand><SrcRect xOff="0" yOff="0" {size}/><DstRect xOff="{x}" yOff="{y}" {size}/>'
                "</SimpleSource>"
                for x, y in product(range(0, SIDE_PX, town.width), range(0, SIDE_PX, town.height))
            )
            + "</VRTRasterBand>"
            for band in (1, 2, 3)
        )
        place = f"<SRS>{town.crs.to_wkt()}</SRS><GeoTransform>{str(town.transform.to_gdal())[1:-1]}</GeoTransform>"
    (folder / "large.vrt").write_text(
        f'<VRTDataset rasterXSize="{SIDE_PX}" rasterYSize="{SIDE_PX}">{place}{bands}</VRTDataset>'
    )
    with Image.open(min(sample.photos.iterdir())) as image:
        image.resize((160, 120)).save(folder / "small.jpg", exif=image.getexif(), xmp=image.info["xmp"])
    paths = [folder / "many" / f"{number // 1000}" / f"{number:05}.jpg" for number in range(PHOTOS)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "small.jpg", path)
    with open_mosaic(folder / "large.vrt") as mosaic, Project.create(folder / "large.geoviewer") as project:
        lines, steps = np.divmod(np.arange(PHOTOS), 100)
        en = np.column_stack([np.where(lines % 2, 99 - steps, steps), lines]) * 110 + np.add(mosaic.bounds[:2], 800)
        fixes = en + np.random.default_rng(0).normal(0, 4, en.shape)
        project.set_mosaic(mosaic)
        project.add_photos(
            Photo(path.name, path, (160, 120), Recorded(mosaic.frame.point(fix)))
            for path, fix in zip(paths, fixes, strict=True)
        )
        project.save_predictions(
            Prediction(path.name, Status.LOCATED, None, 0.9, Placement.overhead(mosaic.frame.point(at), 200, 150, 80))
            for path, at in zip(paths, en, strict=True)
        )


class Bench:
    def __init__(self, folder: Path) -> None:
        from geoviewer.gui.app import open_window

        self.folder, self.window = folder, open_window(folder / "home")
        self.window.resize(1280, 720)
        self.state, self.session = self.window.bench, self.window.session
        self.session.told.connect(lambda message: message.level == "error" and print(message.text))

    def stall_until(self, condition: Callable[[], object], every_ms: int = 5) -> float:
        """Run the event loop. Returns the longest time in milliseconds for which it did not turn."""
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop, turns = QEventLoop(), [time.perf_counter()]
        timer = QTimer(interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: (turns.append(time.perf_counter()), condition() and loop.quit()))
        timer.start()
        loop.exec()
        timer.stop()
        return 1000 * max(after - before for before, after in pairwise(turns))

    def launch(self) -> None:
        shown = []
        self.window.map.mosaic_shown.connect(lambda: shown.append((since_launch_s(), "torch" in sys.modules)))
        self.state.intake.open([self.folder / "town.tif", self.folder / "photos"])
        self.stall_until(lambda: shown)
        print("Mosaic on screen after {:.2f} s; torch imported: {}".format(*shown[0]))

    def demo(self) -> None:
        ready, finished = [], []
        self.state.locating.ready.connect(ready.append)
        self.state.locating.finished.connect(lambda: finished.append(True))
        self.state.intake.open_sample("synthetic")
        loading_ms = self.stall_until(lambda: ready)
        running_ms = self.stall_until(lambda: self.session.current)
        print(f"First demo result after {since_launch_s():.1f} s ({time.process_time():.1f} s of CPU time)")
        running_ms = max(running_ms, self.stall_until(lambda: finished))
        print(f"Longest stall: {running_ms:.0f} ms in the run, {loading_ms:.0f} ms while the networks load")

    def frames(self) -> None:
        import numpy as np

        canvas, ready, times_ms = self.window.map, [], []
        self.state.locating.ready.connect(ready.append)
        self.state.intake.open([self.folder / "large.geoviewer"])
        self.stall_until(lambda: canvas.has_shown_mosaic)
        print(f"{PHOTOS:,} results on a {SIDE_PX:,} px mosaic on screen after {since_launch_s():.1f} s")
        self.stall_until(lambda: ready)

        def frame() -> bool:
            """From the whole mosaic down to its own pixels and back, twice, circling all the while."""
            count, start, cpu = len(times_ms), time.perf_counter(), time.thread_time()
            view = canvas.view.panned((14 * math.cos(count / 20), 14 * math.sin(count / 20)))
            canvas.go_to(view.zoomed(1.03 if count // 150 % 2 == 0 else 1 / 1.03, (300, 280)))
            canvas.repaint()
            times_ms.append((1000 * (time.perf_counter() - start), 1000 * (time.thread_time() - cpu)))
            return count >= 600

        self.stall_until(frame, every_ms=16)
        wall, cpu = np.percentile(times_ms, [50, 95], axis=0).T
        print(
            "Pan and zoom frames, median and 95th percentile: {:.1f} and {:.1f} ms".format(*wall),
            "({:.1f} and {:.1f} ms of the thread's own CPU time)".format(*cpu),
        )

    def imports(self) -> None:
        arrived = []
        self.state.intake.arrived.connect(arrived.append)
        for photos in (self.folder / "many" / "0", self.folder / "many"):
            arrived.clear()
            self.state.intake.new_project()
            start = time.perf_counter()
            self.state.intake.open([photos])
            stall_ms = self.stall_until(lambda: arrived)
            elapsed_s = time.perf_counter() - start
            stall_ms = max(stall_ms, self.stall_until(lambda: self.state.idle))
            print(
                f"{len(self.session.catalogue):,} photos imported in {elapsed_s:.1f} s; longest stall {stall_ms:.0f} ms"
            )


def since_launch_s() -> float:
    return time.time() - float(os.environ["BENCHMARK_LAUNCHED"])


def main(figures: list[str]) -> None:
    if "BENCHMARK_LAUNCHED" in os.environ:
        getattr(Bench(Path(os.environ["BENCHMARK_FOLDER"])), figures[0])()
        sys.stdout.flush()
        os._exit(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"BENCHMARK_FOLDER": folder, "GEOVIEWER_CACHE": f"{folder}/cache"}
        prepare(Path(folder))
        for figure in figures:
            environment = os.environ | {"BENCHMARK_LAUNCHED": str(time.time())}
            subprocess.run([sys.executable, __file__, figure], env=environment, check=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["launch", "demo", "frames", "imports"])
