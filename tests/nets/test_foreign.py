"""No real checkpoint is at hand, so these are made to the layout of the authors' code, with timm as the reference."""

import copy
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F
from torch import nn

from geoviewer.geo.errors import ModelError
from geoviewer.nets import foreign, mhfpi
from geoviewer.nets.aligner import Aligner
from geoviewer.nets.device import Processor
from geoviewer.nets.layers import PIXEL_DEVIATION, PIXEL_MEAN
from geoviewer.nets.networks import Networks, as_batch
from geoviewer.nets.published import PublishedMHFPI
from geoviewer.nets.status import drone_status
from tests.training.ground import ground

HEADS = {"classifier": 768, "classifier_hbp": 6144, "classifier0": 1024, "classifier1": 1024, "classifier_multi": 1536}


@pytest.fixture(autouse=True)
def _no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def authors_network():
    net, vit = nn.Module(), timm.create_model("vit_base_r50_s16_384", num_classes=0)
    vit.blocks, vit.last_block = vit.blocks[:11], nn.Sequential(vit.blocks[11])
    net.model_1 = net.model_2 = vit
    net.Vit_block, net.proj = copy.deepcopy(vit.blocks[3]), nn.Conv2d(768, 1024, 1)
    for name in ("bilinear_proj", "bilinear_proj_lpn"):
        net.add_module(name, nn.Sequential(nn.Conv2d(1024, 2048, 1, bias=False), nn.BatchNorm2d(2048), nn.ReLU()))
    for name, size in HEADS.items():
        net.add_module(name, head := nn.Module())
        head.add_block = nn.Sequential(nn.Linear(size, 512), nn.GELU(), nn.BatchNorm1d(512))
        head.classifier = nn.Sequential(nn.Linear(512, 701))
    for name, weight in net.named_parameters():
        if "norm3.weight" in name:  # timm starts these at 0, which would hide the blocks
            weight.fill_(0.3)
    return net.eval()


def authors_parts(net, image, status):
    vit = net.model_1
    local = vit.patch_embed.backbone(image)
    shared = vit.blocks(
        torch.cat([vit.patch_embed.proj(local).flatten(2).mT, status.view(1, 1, -1)], 1) + vit.pos_embed
    )
    last, extra = vit.norm(vit.last_block(shared)), net.Vit_block(shared)
    maps = [local, *(net.proj(tokens[:, 1:].mT.unflatten(2, (24, 24))) for tokens in (last, extra))]
    pools = [F.normalize(((a * b).sum((2, 3)) + 1e-5).sqrt()) for a, b in combinations(map(net.bilinear_proj, maps), 2)]
    centre, ring = maps[1][..., 6:18, 6:18], maps[1].clone()
    ring[..., 6:18, 6:18] = 0
    inputs = last[:, 0], torch.cat(pools, 1), centre.amax((2, 3)), ring.amax((2, 3))
    return torch.cat([getattr(net, name).add_block(part) for name, part in zip(HEADS, inputs, strict=False)])


def test_an_imported_checkpoint_gives_the_authors_descriptor(tmp_path):
    theirs, photo = authors_network(), ground(0, 384)
    assert (len(theirs.state_dict()), sum(weight.numel() for weight in theirs.parameters())) == (683, 117_439_473)
    torch.save({f"module.{key}": value for key, value in theirs.state_dict().items()}, tmp_path / "net_059.pth")
    foreign.import_mbf(tmp_path / "net_059.pth", tmp_path / "model")

    ours = Networks(Processor("cpu"), tmp_path / "model")
    assert (ours.tile_px, ours.tile_tokens, ours.tiles_share_stem) == (384, 24, False)
    found = ours.descriptors(ours.patches([photo]), drone_status(60, 90)).view(4, 512)
    image = as_batch([np.float32((photo / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))])
    lowest_seen = foreign.status_table()[drone_status(121)]
    expected = F.normalize(sum(authors_parts(theirs, side, lowest_seen) for side in (image, image.flip(3)))) / 2
    assert (found - expected).norm() < 0.003


def test_a_checkpoint_of_another_network_is_described(tmp_path):
    torch.save({"fc.weight": torch.ones(2), "model_1.pos_embed": torch.ones(1, 197, 768)}, tmp_path / "other.pth")
    with pytest.raises(ModelError, match=r"missing.*1 unexpected, such as 'fc.weight'; 1 of another shape"):
        foreign.import_mbf(tmp_path / "other.pth", tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("content", [{"rate": Fraction(1, 3)}, [torch.ones(1)], {"epoch": 3}, b"", b"plain text"])
def test_only_tensors_are_loaded(tmp_path, content):
    path = tmp_path / "net.pth"
    path.write_bytes(content) if isinstance(content, bytes) else torch.save(content, path)
    with pytest.raises(ModelError, match="tensors alone"):
        foreign.import_mbf(path, tmp_path / "model")


@pytest.fixture
def timms(monkeypatch):
    """The models that timm was asked for, with random weights in place of a download."""
    made, create = [], timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: made.append(create(name).eval()) or made[-1])
    return made


def test_the_trunk_starts_as_resnet_18(timms):
    foreign.start_from_imagenet(aligner := Aligner().eval())
    image = as_batch([ground(0, 64)])
    expected = timms[0].forward_intermediates((image.float() - PIXEL_MEAN) / PIXEL_DEVIATION, intermediates_only=True)[
        3
    ]
    assert torch.allclose(aligner.trunk(image)[2], expected, atol=1e-4)


def test_each_drone_view_starts_as_pcpvt(timms):
    foreign.start_from_imagenet(ours := PublishedMHFPI().eval())
    photo, last = as_batch([ground(0, 192)]), []
    ours.stages[2].blocks[-1].mlp.register_forward_hook(lambda *seen: last.append(seen[2].flatten(1, 2)))
    timms[0].blocks[2][-1].mlp.register_forward_hook(lambda *seen: last.append(seen[2]))
    ours.encode_photo(photo)
    timms[0](mhfpi.wide_and_close(photo) / 255)
    assert torch.allclose(*last, atol=1e-4)


def test_a_failed_download_names_the_way_round(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(ModelError, match="--start random"):
        foreign.start_from_imagenet(Aligner())
