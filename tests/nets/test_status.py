import os

import pytest
import torch

from geoviewer.nets.foreign import status_table
from geoviewer.nets.status import SATELLITE_STATUS, SENTENCES, UNIVERSITY_HEIGHTS_M, drone_status
from geoviewer.training.bert import embed


@pytest.mark.parametrize(
    ("pose", "words"),
    [
        ((None,), "unknown"),
        ((253,), "253 meters"),
        ((83.2,), "80 meters"),
        ((-5,), "10 meters"),
        ((9000,), "500 meters"),
        ((150, 45), "150 meters, the angle of camera is 45 degree"),
        ((118, 88), "120 meters, the angle of camera is 90 degree"),
    ],
)
def test_a_pose_gets_the_nearest_sentence(pose, words):
    assert SENTENCES[drone_status(*pose)] == f"The altitude of the drone is {words}"


def test_the_benchmarks_sentences_are_the_authors():
    assert SENTENCES[SATELLITE_STATUS] == "The altitude of the satellite is 1000 kilometers"
    assert UNIVERSITY_HEIGHTS_M[:5] + UNIVERSITY_HEIGHTS_M[-3:] == (256, 253, 250, 248, 245, 126, 124, 121)


def test_every_sentence_has_its_own_vector():
    assert len(status_table().unique(dim=0)) == len(SENTENCES)


@pytest.mark.skipif(not os.environ.get("GEOVIEWER_SLOW"), reason="downloads BERT")
def test_the_shipped_table_is_berts():
    pytest.importorskip("transformers")
    assert torch.allclose(status_table()[::40], embed(SENTENCES[::40]), atol=0.01)
