import io

import pytest
from matplotlib.figure import Figure

from geoviewer.export.plots import PLOTS, add_legend, plot_altitudes, plot_distances, plot_residuals, plot_share_within
from geoviewer.export.style import DARK
from geoviewer.geo.results import Status
from tests.factories import make_record

RECORDS = [
    make_record("far", off_en=(-600, 800)),
    make_record("missed", Status.NOT_LOCATED),
    make_record("near", off_en=(3, 4)),
    make_record("unsure", Status.UNCERTAIN, off_en=(0, 2)),
]


def drawn(plot, records):
    figure = Figure()
    points = plot(figure.add_subplot(), records, DARK)
    add_legend(points.axes, DARK)
    figure.savefig(io.BytesIO(), format="raw")
    return points


@pytest.mark.parametrize(
    ("plot", "expected"),
    [
        (plot_distances, {"far": (1, 1000), "near": (3, 5), "unsure": (4, 2)}),
        (plot_residuals, {"far": (-600, 800), "near": (3, 4), "unsure": (0, 2)}),
        (plot_share_within, {"near": (5, 25), "far": (1000, 50)}),
        (plot_altitudes, {"far": (1, 80), "near": (3, 80), "unsure": (4, 80)}),
    ],
)
def test_each_point_is_its_photo_and_is_in_view(plot, expected):
    points = drawn(plot, RECORDS)
    assert points.names == list(expected)
    for xy, wanted in zip(points.xy, expected.values(), strict=True):
        assert xy == pytest.approx(wanted, abs=0.2)
        assert points.axes.bbox.contains(*points.axes.transData.transform(xy))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", PLOTS.values())
@pytest.mark.parametrize("records", [[], [make_record(status=Status.FAILED, off_en=None, rel_alt_m=None)]])
def test_an_empty_plot_says_why(plot, records):
    points = drawn(plot, records)
    assert points.names == []
    assert points.axes.texts[0].get_text().startswith("No ")
