from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from geoviewer.geo.errors import ModelError
from geoviewer.geo.settings import Device
from geoviewer.nets import device, int8, networks, weights
from geoviewer.nets.device import Processor
from geoviewer.nets.manifest import Net, Preset
from geoviewer.nets.networks import Networks
from geoviewer.nets.status import SATELLITE_STATUS, UNKNOWN_STATUS
from tests.training.ground import ground

WINDOW = ground(0, 256)
PHOTO = np.kron(WINDOW[100:196, 30:126], np.ones((2, 2, 1), np.uint8))
SPOT = np.array([78, 148]) / 256 - 0.5


@pytest.fixture(scope="module")
def exact():
    return Networks(Processor("cpu"))


@pytest.mark.parametrize(
    ("present", "wanted", "kind"),
    [
        ("cuda mps", "auto", "cuda"),
        ("mps", "auto", "mps"),
        ("", "auto", "cpu"),
        ("cuda", "cpu", "cpu"),
        ("cuda mps", "mps", "mps"),
    ],
)
def test_the_device_is_the_one_asked_for_or_the_best(monkeypatch, present, wanted, kind):
    monkeypatch.delenv("GEOVIEWER_FLOAT32", raising=False)
    monkeypatch.setattr(device, "_is_present", lambda each: each in present)
    processor = Processor.choose(Device(wanted))
    assert processor.kind == kind
    assert (processor.half is torch.float16) == (kind != "cpu")
    assert kind == "cpu" or not processor.eight_bit


def test_a_missing_device_is_an_error(monkeypatch):
    monkeypatch.setattr(device, "_is_present", lambda _: False)
    with pytest.raises(ModelError, match="no CUDA device"):
        Processor.choose(Device.CUDA)


def test_float32_can_be_forced(monkeypatch):
    monkeypatch.setenv("GEOVIEWER_FLOAT32", "1")
    assert Processor.choose(Device.CPU).label == "CPU, float32"


@pytest.mark.parametrize(("half", "eight_bit"), [(None, True), (torch.bfloat16, True), (torch.bfloat16, False)])
def test_fast_number_formats_agree_with_float32(exact, half, eight_bit):
    if eight_bit and not int8.is_available():
        pytest.skip("no 8-bit instructions")
    both = exact, Networks(Processor("cpu", half, eight_bit))
    for true, fast in zip(*(each.cells([WINDOW], fine=True) for each in both), strict=True):
        assert fast.dtype == torch.float32
        assert F.cosine_similarity(true, fast, 3).mean() > 0.98
    true, fast = (each.descriptors(each.patches([WINDOW[:192, :192]]), SATELLITE_STATUS)[0] for each in both)
    assert true @ fast > 0.95
    for each in both:
        assert np.abs(each.position(WINDOW, PHOTO) - SPOT).max() < 3 / 256


@pytest.mark.skipif(not int8.is_available(), reason="no 8-bit instructions")
def test_the_largest_bytes_and_weights_do_not_overflow():
    net = torch.nn.Sequential(torch.nn.Linear(64, 256, bias=False))
    torch.nn.init.ones_(net[0].weight)
    int8.quantise(net, {"0": torch.tensor([[0.0, 1.0], [0.0, 64.0]])})
    assert isinstance(net[0], int8.Int8Linear)
    assert torch.allclose(net(torch.ones(2, 64)), torch.tensor(64.0))


def test_a_result_does_not_depend_on_its_batch():
    fast = Networks(replace(Processor.choose(Device.CPU), half=None))
    assert torch.allclose(fast.cells([WINDOW])[0][0], fast.cells([WINDOW, 255 - WINDOW])[0][0], atol=0.02)


def test_a_window_without_the_place_is_cold(exact):
    probes, keys = exact.encode_photos([PHOTO])
    here, elsewhere = exact.heat([WINDOW, ground(1, 256)], probes, keys[0]).flatten(1).logsumexp(1).sigmoid()
    assert elsewhere < 0.5 < 0.9 < here


def test_tiles_cut_from_shared_patches_find_their_photo(exact):
    world = ground(2, 384)
    tiles = exact.patches([world])[0].unfold(0, 12, 6).unfold(1, 12, 6).movedim(2, 4).flatten(0, 1)
    query = exact.descriptors(exact.patches([world[90:282, 185:377]]), UNKNOWN_STATUS)[0]
    assert (exact.descriptors(tiles, SATELLITE_STATUS) @ query).argmax() == 5


def test_the_activation_map_is_strongest_where_there_is_something_to_see(exact):
    photo = ground(3, 400)[:300].copy()
    photo[:, :200] = 110
    activation = exact.activation(photo)
    assert activation.shape == (12, 12)
    assert activation.max() == 1
    assert activation[:, 7:].mean() > activation[:, :5].mean()


def test_short_memory_gives_smaller_batches_and_the_same_result(exact):
    short, images = Networks(Processor("cpu")), [ground(seed, 64) for seed in range(7)]

    def refuse(_, inputs):
        if len(inputs[0]) > 2:
            raise torch.OutOfMemoryError

    short._aligner.register_forward_pre_hook(refuse)
    assert torch.allclose(short.cells(images)[0], exact.cells(images)[0], atol=1e-4)
    assert [notice.text for notice in short.take_notices()] == [
        "Memory ran short, so the networks now take smaller batches."
    ]
    assert not short.take_notices()


@pytest.mark.parametrize("when", ["loading", "running"])
def test_a_full_gpu_is_left_for_the_cpu_with_a_notice(exact, monkeypatch, when):
    def refuse(*_):
        raise RuntimeError("MPS backend out of memory")

    def ready(folder, net, processor, real=networks._ready):
        return real(folder, net, processor) if processor.kind == "cpu" else refuse() if when == "loading" else refuse

    monkeypatch.setenv("GEOVIEWER_FLOAT32", "1")
    monkeypatch.setattr(networks, "_ready", ready)
    moved = Networks(Processor("meta"))
    assert torch.allclose(moved.cells([WINDOW])[0], exact.cells([WINDOW])[0])
    assert moved.processor.kind == "cpu"
    assert "goes on on the CPU" in moved.take_notices()[-1].text


@pytest.mark.parametrize(
    ("message", "raised"),
    [("DefaultCPUAllocator: can't allocate memory", ModelError), ("a fault of ours", RuntimeError)],
)
def test_other_failures_are_not_retried_for_ever(exact, monkeypatch, message, raised):
    def fail(*_):
        raise RuntimeError(message)

    monkeypatch.setattr(exact, "_aligner", fail)
    with pytest.raises(raised):
        exact.cells([WINDOW])


class OneDevice(TorchFunctionMode):
    """The meta device stands for a GPU, but lets some mixtures pass that a GPU does not."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor) and leaf.ndim]
        assert len({tensor.device for tensor in tensors}) <= 1, function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("preset", list(Preset))
def test_no_tensor_is_left_on_the_cpu(preset):
    with torch.device("meta"):
        aligner, mbf, mhfpi = (
            weights.build(net, Preset.COMPACT if net is Net.ALIGNER else preset).eval() for net in Net
        )
        window, photo, tile = (torch.zeros(2, 3, side, side, dtype=torch.uint8) for side in (272, 192, mbf.side_px))
        status = torch.zeros(2, dtype=torch.long)
    with OneDevice(), torch.no_grad():
        patches, (probes, keys) = mbf.patches(tile), mhfpi.encode_photo(photo)
        results = [
            *aligner(window),
            mbf.describe(patches, status),
            mbf.activation(patches, status),
            mhfpi(window, photo),
        ]
        results.append(mhfpi.heat(mhfpi.encode_window(window, keys[:1]), probes[None]))
    assert all(result.is_meta for result in results)
    assert (results[2].shape, results[5].shape) == ((2, 2048), (2, 2, 68, 68))
