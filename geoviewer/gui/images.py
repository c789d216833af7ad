"""Images made on a pool of threads and kept in a cache of fixed size: map tiles, thumbnails and photos."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage

from geoviewer.geo.frames import Pixels
from geoviewer.gui.jobs import describe

Key = TypeVar("Key", bound=Hashable)
_THREADS = min(3, max(1, (os.cpu_count() or 1) // 2))  # a core is left for the GUI thread


def to_image(pixels: Pixels) -> QImage:
    """A copy of RGB or RGBA pixels, in the format that Qt paints fastest."""
    height, width, bands = pixels.shape
    given, fast = (
        (QImage.Format.Format_RGB888, QImage.Format.Format_RGB32)
        if bands == 3
        else (QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied)
    )
    packed = np.ascontiguousarray(pixels)
    return QImage(packed.data, width, height, width * bands, given).convertToFormat(fast)


class ImageCache(QObject, Generic[Key]):
    """The newest request is served first and old ones are dropped, so fast scrolling leaves no backlog.

    An image that cannot be made is cached as a null one.
    """

    arrived = Signal()
    failed = Signal(str)
    _made = Signal(object)

    def __init__(self, parent: QObject, make: Callable[[Key], QImage], *, budget_mb: int, backlog: int) -> None:
        super().__init__(parent)
        self._make, self._budget_bytes, self._backlog = make, budget_mb << 20, backlog
        self._images: OrderedDict[Key, QImage] = OrderedDict()
        self._bytes = 0
        self._generation = 0
        self._wanted: OrderedDict[Key, None] = OrderedDict()
        self._in_hand: set[Key] = set()
        self._lock = threading.Lock()
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(_THREADS)
        self._made.connect(self._accept, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        with self._lock:
            return not self._wanted and not self._in_hand

    def peek(self, key: Key) -> QImage | None:
        if key in self._images:
            self._images.move_to_end(key)
        return self._images.get(key)

    def get(self, key: Key) -> QImage | None:
        """The image if it is here; otherwise `arrived` follows."""
        if (image := self.peek(key)) is None:
            self.request(key)
        return image

    def request(self, key: Key) -> None:
        """Make the image, to replace any that is here."""
        with self._lock:
            if self._pool and key not in self._in_hand:
                if key not in self._wanted:
                    self._pool.submit(self._serve)
                self._wanted[key] = None
                self._wanted.move_to_end(key)
                if len(self._wanted) > self._backlog:
                    self._wanted.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._generation += 1
            self._wanted.clear()
            self._in_hand.clear()
        self._images.clear()
        self._bytes = 0

    def close(self) -> None:
        """Take no more requests, and wait for the images in hand. Any thread."""
        with self._lock:
            pool, self._pool = self._pool, None
            self._wanted.clear()
        if pool:
            pool.shutdown()

    def _serve(self) -> None:
        with self._lock:
            if not self._wanted:
                return
            key, generation = self._wanted.popitem()[0], self._generation
            self._in_hand.add(key)
        try:
            self._made.emit((generation, key, self._make(key)))
        except Exception as error:
            self._made.emit((generation, key, error))

    def _accept(self, made: tuple[int, Key, QImage | Exception]) -> None:
        generation, key, image = made
        if generation != self._generation:
            return
        if isinstance(image, Exception):
            self.failed.emit(describe(image))
            image = QImage()
        self._bytes += image.sizeInBytes() - self._images.pop(key, QImage()).sizeInBytes()
        self._images[key] = image
        while self._bytes > self._budget_bytes and len(self._images) > 1:
            self._bytes -= self._images.popitem(last=False)[1].sizeInBytes()
        with self._lock:
            self._in_hand.discard(key)
        self.arrived.emit()
