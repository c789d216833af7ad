import os

from geoviewer.mosaic import cache_size_bytes, clear_cache
from geoviewer.mosaic.cache import claim


def fill(name, used_s):
    folder = claim(name)
    (folder / "descriptors").write_bytes(bytes(1000))
    for path in folder.iterdir():
        os.utime(path, (used_s, used_s))
    return folder


def test_the_mosaic_used_longest_ago_goes_first(monkeypatch):
    folders = [fill(name, used_s) for name, used_s in (("a", 1), ("b", 2), ("c", 3))]
    claim("a")
    monkeypatch.setenv("GEOVIEWER_CACHE_GB", "2.5e-6")
    claim("d")
    assert [folder.exists() for folder in folders] == [True, False, True]


def test_clearing_deletes_only_what_is_ours(cache):
    ours = fill("a", 1)
    theirs = [cache / "notes.txt", cache / "mosaics/county.tif", cache / "mosaics" / ("0" * 32) / "county.tif"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("keep")
    assert (cache_size_bytes(), clear_cache(), cache_size_bytes()) == (1000, 1000, 0)
    assert not ours.exists()
    assert all(path.exists() for path in theirs)
