"""MP4 and MOV files: what they hold, and the frame at a given time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from geoviewer.flight.stills import MAX_PHOTO_PIXELS, fitted_size, unreadable
from geoviewer.flight.values import parse_iso_time
from geoviewer.geo.errors import PhotoError
from geoviewer.geo.frames import Pixels

_IDLE_S = 5  # an open file stops its card from being ejected
_MAX_IDLE = 2


@dataclass(frozen=True, slots=True)
class Video:
    size_px: tuple[int, int]  # upright
    duration_s: float
    frame_rate_hz: float
    started: datetime | None  # by the camera's clock, which some cameras wrongly label as UTC


def probe_video(path: Path) -> Video:
    with _decoder(path, 0) as decoder:
        frame, stream, started = decoder.frame_at(0), decoder.stream, None
        with suppress(KeyError, ValueError):
            started = parse_iso_time(decoder.container.metadata["creation_time"]).replace(tzinfo=None)
        size_px = decoder.size_px(frame)
        return Video(
            (size_px[1], size_px[0]) if _quarter_turns(frame) % 2 else size_px,
            stream.duration * decoder.tick_s if stream.duration else (decoder.container.duration or 0) / av.time_base,
            1 / decoder.step_s,
            started,
        )


def embedded_cues(path: Path) -> Iterator[tuple[int, float, str]]:
    """The number, start and text of each subtitle inside the file, where a DJI Mini keeps its telemetry."""
    with _opened(path) as container:
        if not container.streams.subtitles:
            return
        subtitles = container.streams.subtitles[0]
        for stream in container.streams:
            if stream.index != subtitles.index:
                stream.discard = av.stream.Discard.all  # so that the pictures are not read from the disk
        for number, packet in enumerate(container.demux(subtitles), 1):
            if packet.pts is not None and packet.size > 2:  # two bytes of length come first
                yield number, float(packet.pts * (packet.time_base or 0)), bytes(packet)[2:].decode(errors="replace")


def frame_pixels(path: Path, time_s: float, max_side_px: int) -> Pixels:
    with _decoder(path, time_s) as decoder:
        frame = decoder.frame_at(time_s)
        width, height = fitted_size(decoder.size_px(frame), max_side_px)
        rgb = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
        return np.array(np.rot90(rgb, _quarter_turns(frame)), np.uint8, order="C")


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


@contextmanager
def _as_photo_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, ValueError) as error:
        raise unreadable(path, error) from error


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    # With the format fixed and no protocol allowed, a playlist or a reference cannot open another file or an address.
    options = {"protocol_whitelist": "none"}
    with (
        _as_photo_error(path),
        path.open("rb") as file,
        av.open(file, "r", format="mov", container_options=options) as container,
    ):
        yield container


class _Decoder:
    """An open video that remembers its place. One thread at a time."""

    def __init__(self, path: Path, identity: object) -> None:
        self.identity = identity
        with ExitStack() as stack:
            self.container = stack.enter_context(_opened(path))
            stream = self.container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or not stream.codec_context or not stream.time_base:
                raise PhotoError(f"{path.name} holds no video that can be decoded. Export it as H.264 or H.265.")
            if stream.codec_context.width * stream.codec_context.height > MAX_PHOTO_PIXELS:
                raise PhotoError(f"{path.name} is over the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels. Shrink it.")
            self._files = stack.pop_all()
        stream.codec_context.thread_type = "AUTO"
        self.stream = stream
        self.tick_s, self.step_s = float(stream.time_base), 1 / float(stream.average_rate or 30)
        self.time_s = -1.0  # that was last asked for
        self._frame: av.VideoFrame | None = None
        self._frames: Iterator[av.VideoFrame] = iter(())
        self._wanted_pts = 0

    def close(self) -> None:
        self._frames = iter(())  # it refers back to us, which would keep the codec's threads and buffers alive
        self._files.close()

    def size_px(self, frame: av.VideoFrame) -> tuple[int, int]:
        """With square pixels."""
        return max(1, round(frame.width * float(self.stream.sample_aspect_ratio or 1))), frame.height

    def frame_at(self, time_s: float) -> av.VideoFrame:
        pts = (self.stream.start_time or 0) + round(time_s / self.tick_s)
        self._wanted_pts = pts - round(self.step_s / self.tick_s / 2)
        frame, key = self._frame, self._key_frame(pts)
        if frame is None or time_s < self.time_s or key > self._key_frame(frame.pts or 0):
            self.container.seek(pts, stream=self.stream)
            frame, self._frames = None, self._decoded()
        while frame is None or (frame.pts or 0) < self._wanted_pts:
            frame = next(self._frames, None)
            if frame is None or frame.is_corrupt:
                raise ValueError("the video ends early")
        self._frame, self.time_s = frame, time_s
        return frame

    def _key_frame(self, pts: int) -> int:
        return self.stream.index_entries.search_timestamp(pts)

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in self.container.demux(self.stream):
            # On the way to a frame, those that no other depends on need not be decoded.
            early = packet.pts is not None and packet.pts < self._wanted_pts
            self.stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
            yield from self.stream.codec_context.decode(packet)


class _Pool:
    """Decoders between uses, so that reading frames in order does not decode from a key frame each time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[_Decoder, threading.Timer] = {}

    def take(self, identity: object, time_s: float) -> _Decoder | None:
        """The one that has least to decode."""
        with self._lock:
            fitting = [each for each in self._idle if each.identity == identity]
            decoder = max(fitting, key=lambda each: (each.time_s <= time_s, each.time_s), default=None)
            if decoder:
                self._idle.pop(decoder).cancel()
            return decoder

    def keep(self, decoder: _Decoder) -> None:
        with self._lock:
            timer = self._idle[decoder] = threading.Timer(_IDLE_S, self._close, [decoder])
            timer.daemon = True
            timer.start()
            surplus = list(self._idle)[:-_MAX_IDLE]
        for each in surplus:
            self._close(each)

    def _close(self, decoder: _Decoder) -> None:
        with self._lock:
            if timer := self._idle.pop(decoder, None):
                timer.cancel()
                decoder.close()


_pool = _Pool()


@contextmanager
def _decoder(path: Path, time_s: float) -> Iterator[_Decoder]:
    with _as_photo_error(path), ExitStack() as on_failure:
        status = path.stat()
        identity = (path, status.st_size, status.st_mtime_ns)
        decoder = _pool.take(identity, time_s) or _Decoder(path, identity)
        on_failure.callback(decoder.close)
        yield decoder
        on_failure.pop_all()
    _pool.keep(decoder)
