import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geoviewer.locate.tiling import Memo, assemble, stored


def coordinates(left, top, width, height):
    return np.stack(np.meshgrid(np.arange(left, left + width), np.arange(top, top + height)), -1)


@given(st.integers(-40, 40), st.integers(-40, 40), st.integers(1, 30), st.integers(1, 30), st.integers(1, 12))
def test_a_rectangle_is_cut_from_the_right_tiles(left, top, width, height, side):
    result = assemble(lambda x, y: coordinates(x * side, y * side, side, side), left, top, width, height, side)
    assert np.array_equal(result, coordinates(left, top, width, height))


def test_the_least_recently_used_array_goes_first():
    memo = Memo(lambda _: np.zeros(400_000, np.uint8), limit_mb=1)
    for key in "abac":
        memo(key)
    assert [key in memo for key in "abc"] == [True, False, True]


def test_a_damaged_cache_file_is_made_again(tmp_path):
    path = tmp_path / "a" / "tile.npy"
    assert stored(path, lambda: np.arange(100))[7] == 7
    assert stored(path, lambda: np.zeros(100))[7] == 7
    for damage in (path.read_bytes()[:200], b""):
        path.write_bytes(damage)
        assert stored(path, lambda: np.ones(100))[7] == 1


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert stored(tmp_path / "file" / "tile.npy", lambda: np.arange(3)).tolist() == [0, 1, 2]
