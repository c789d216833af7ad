import math

import pytest
import torch

from geoviewer.training import losses
from geoviewer.training.optimiser import orthogonalised


def at_pixel(x, y, side=96):
    return (torch.tensor([[x, y]]) + 0.5) / side - 0.5


def test_hann_label_is_33_pixels_wide_about_x_and_y():
    label = losses.hann_label(at_pixel(60, 20), 96)[0]
    assert label.nonzero().amin(0).tolist() == [4, 44]
    assert label.nonzero().amax(0).tolist() == [36, 76]
    assert label[20, 60] == label.max() == pytest.approx(1 / 17**2)


def test_hann_label_sums_to_one_at_an_edge():
    assert losses.hann_label(at_pixel(0, 95), 96).sum() == pytest.approx(1)


def test_the_window_carries_a_sixteenth_of_the_balanced_loss():
    label = losses.hann_label(torch.cat([at_pixel(60, 20), at_pixel(3, 50)]), 96)
    assert losses.balanced_loss(torch.where(label > 0, 0.0, -50), label) == pytest.approx(math.log(2) / 16, rel=1e-4)


def test_offsets_count_only_at_hot_pixels_in_the_window():
    xy, axis = at_pixel(60, 20), torch.arange(96.0)
    label = losses.hann_label(xy, 96)
    exact = torch.stack(torch.meshgrid(60 - axis, 20 - axis, indexing="xy"))[None]
    assert losses.offset_loss(exact, label, label, xy) == pytest.approx(0, abs=1e-6)
    assert losses.offset_loss(exact + 3, label, label, xy) == pytest.approx(2.5)
    assert losses.offset_loss(exact + 3, -label, label, xy) == 0


def test_an_absent_photo_wants_a_cold_map():
    cold, present, absent = torch.full((1, 1, 8, 8), -20.0), at_pixel(5, 2, 8)[None], torch.full((1, 1, 2), 2.0)
    hot = cold.clone()
    hot[..., 2, 5] = 10
    assert losses.presence_loss(cold, absent, 0.1) < 1e-3 < 5 < losses.presence_loss(hot, absent, 0.1)
    assert losses.presence_loss(hot, present, 0.1) < 1e-3 < 5 < losses.presence_loss(cold, present, 0.1)


def test_another_view_of_the_same_ground_is_no_rival():
    similarity, apart = torch.tensor([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]]), torch.eye(3, dtype=torch.bool)
    assert losses.contrastive_loss(similarity, similarity > 0, 30) == pytest.approx(0, abs=1e-5)
    assert losses.contrastive_loss(similarity, apart, 30) == pytest.approx(2 / 3 * math.log(2), abs=1e-5)
    assert losses.triplet_loss(similarity, similarity > 0) == 0
    assert losses.triplet_loss(similarity, apart) == pytest.approx(2 / 3 * 0.3)


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_an_orthogonalised_step_has_singular_values_near_one(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.1, 5, shape[1])
    result = orthogonalised(matrix)
    assert torch.linalg.svdvals(result).sub(1).abs().max() < 0.35
    assert (result * matrix).sum() > 0
