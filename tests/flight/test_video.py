import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from geoviewer.flight import ImportOptions, import_flight, read_pixels, sampling
from geoviewer.geo.errors import InputError, PhotoError
from tests.flight.files import srt, write_text, write_video

# 11 m a second northward, after two seconds of hovering.
CUES = [
    f"[focal_len: 24.00] [latitude: {45 + max(0, n - 2) / 1e4:.6f}] [longitude: 9.0] [rel_alt: {50 + n}.0]"
    for n in range(7)
]


def frames_of(path, **options):
    return import_flight([path], ImportOptions(**options)).photos


def number_of(frame):
    return int(read_pixels(frame, 64)[18:, 32:].mean() + 3) // 4  # the codec darkens a little


@pytest.mark.parametrize("name", ["v.MP4", "视频.mov"])
def test_frames_are_photos(tmp_path, name):
    frames = frames_of(write_video(tmp_path / name), every_s=2.5)
    assert [frame.name for frame in frames] == [f"{name}@0.000s", f"{name}@2.500s", f"{name}@5.000s"]
    assert frames[0].size_px == (128, 72)
    assert read_pixels(frames[1], 64).shape == (36, 64, 3)


def test_a_tag_that_is_not_utf8_costs_nothing(tmp_path):
    path = write_video(tmp_path / "v.mp4")
    assert b"VideoHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert [number_of(frame) for frame in frames_of(path, every_s=2.5)] == [0, 25, 50]


def test_each_frame_is_the_right_one_in_any_order_and_from_any_thread(tmp_path):
    frames = frames_of(write_video(tmp_path / "v.mp4"), every_s=0.001)
    assert [number_of(frame) for frame in frames] == list(range(60))
    order = [*range(0, 60, 3), 57, 57, *np.random.default_rng(0).permutation(60).tolist()]
    assert [number_of(frames[index]) for index in order] == order
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(number_of, [frames[index] for index in order])) == order


def test_a_turned_video_is_upright(tmp_path):
    frame = frames_of(write_video(tmp_path / "v.mp4", 3, rotation=-90))[0]
    pixels = read_pixels(frame, 128)
    assert frame.size_px == pixels.shape[1::-1] == (72, 128)
    assert pixels[4, -4].min() > 240


@pytest.mark.parametrize("place", ["beside", "inside", "as the log"])
def test_telemetry_is_joined_on_cue_time(tmp_path, place):
    path = write_video(tmp_path / "v.mp4", cues=CUES[:6] if place == "inside" else ())
    log = write_text(tmp_path / ("v.SRT" if place == "beside" else "other.srt"), srt(*CUES))
    recorded = frames_of(path, every_s=0.5, log=log if place == "as the log" else None)[7].recorded
    assert (recorded.position.lat, recorded.rel_alt_m) == pytest.approx((45.00015, 53.5), abs=1e-7)
    assert recorded.hfov_deg == pytest.approx(71.6, abs=0.1)


def test_sampling_by_distance_skips_the_hover(tmp_path):
    write_text(tmp_path / "v.srt", srt(*CUES))
    assert [frame.video_time_s for frame in frames_of(write_video(tmp_path / "v.mp4"), every_m=11)] == [0, 3, 4, 5]


def test_a_track_is_joined_by_the_videos_clock(tmp_path):
    rows = [f"2024-01-04 10:00:0{n},{45 + n / 1e4},9" for n in range(9)]
    log = write_text(tmp_path / "log.csv", "\n".join(["time,lat,lon", *rows]))
    frames = frames_of(write_video(tmp_path / "v.mp4", started="2024-01-04T10:00:02Z"), log=log, every_m=22)
    assert [frame.recorded.position.lat for frame in frames] == pytest.approx([45.0002, 45.0004, 45.0006], abs=1e-7)


def test_a_bad_srt_costs_only_the_telemetry(tmp_path):
    write_text(tmp_path / "v.srt", "")
    flight = import_flight([write_video(tmp_path / "v.mp4", 30)], ImportOptions(every_m=10))
    assert [frame.video_time_s for frame in flight.photos] == [0, 1, 2]
    assert "without its subtitles" in flight.notices[0]
    assert "no recorded position" in flight.notices[1]


def test_a_known_video_keeps_its_name(tmp_path):
    (tmp_path / "day").mkdir()
    known = frames_of(write_video(tmp_path / "day/v@2.mp4", 3))
    assert import_flight([tmp_path], known=known).photos == known


def test_only_the_frames_past_a_cut_fail(tmp_path):
    path = write_video(tmp_path / "v.mp4", options={"movflags": "faststart"})
    data = path.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(data[: (data.index(b"mdat") + 2 * len(data)) // 3])
    frames = frames_of(tmp_path / "cut.mp4")
    with pytest.raises(PhotoError, match="cut off"):
        read_pixels(frames[-1], 64)
    assert number_of(frames[1]) == 10


def test_a_playlist_opens_nothing(tmp_path):
    write_video(tmp_path / "v.mp4", 3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/v.ts"
        write_text(tmp_path / "a.mp4", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n")
        write_text(tmp_path / "b.mp4", "ffconcat version 1.0\nfile v.mp4\n")
        assert all(photo.problem for photo in import_flight([tmp_path / "a.mp4", tmp_path / "b.mp4"]).photos)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_too_many_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_PHOTOS", 5)
    with pytest.raises(InputError, match="--every-s"):
        frames_of(write_video(tmp_path / "v.mp4"))
