import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from geoviewer.export import RunInfo, report
from geoviewer.export.text import printable
from geoviewer.geo.results import Status
from tests.factories import AWKWARD_NAMES, make_flight, make_record

CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--window-size=1280,900"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)
# The page's security policy turns any request into a violation, which is recorded here.
WATCH = """<script>
const trouble = [];
alert = () => trouble.push("alert");
addEventListener("error", (event) => trouble.push(event.message ?? "load failed"), true);
addEventListener("securitypolicyviolation", (event) => trouble.push(event.blockedURI));
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((found) => found.textContent);
addEventListener("load", () => {
  const seen = { trouble };
  try { %s } catch (error) { trouble.push(String(error)); }
  setTimeout(() => (document.body.textContent = JSON.stringify(seen)), 500);
});
</script>"""


@pytest.fixture
def browse(tmp_path):
    """Opens a page in Chromium, and returns what `script` puts in `seen`."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")

    def run(page, script):
        path = tmp_path / "report.html"
        path.write_bytes(page.replace(b"<title>", (WATCH % script).encode() + b"<title>", 1))
        command = [chromium, *CHROMIUM_FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=5000"]
        dom = subprocess.run([*command, "--dump-dom", path.as_uri()], capture_output=True, check=True, timeout=120)
        seen = json.loads(html.unescape(re.search(r"<body>(\{.*\})</body>", dom.stdout.decode())[1]))
        assert seen.pop("trouble") == []
        return seen

    return run


def test_the_page_works_offline_and_names_stay_text(records, mosaic, browse):
    awkward = [make_record(name, Status.UNCERTAIN) for name in AWKWARD_NAMES]
    awkward = [replace(r, prediction=replace(r.prediction, reason=r.photo.name)) for r in awkward]
    everything = "".join(AWKWARD_NAMES)
    page = report.render(awkward + records, RunInfo(everything, credit=everything, synthetic=True), mosaic)
    script = """
        seen.names = texts("td:first-child");
        seen.popups = all("tr.placed").map((row) => (row.click(), texts(".leaflet-popup b").at(-1)));
        all("#layers input:not(:checked)").forEach((box) => box.click());
        seen.layers = texts("#layers label");
        seen.header = texts("header b, h1, .badge");
        seen.overlays = all("img.leaflet-image-layer").length;
        seen.plots = all("figure img").filter((image) => image.naturalWidth).length;
    """
    seen, names = browse(page, script), [printable(name) for name in AWKWARD_NAMES]
    assert seen["names"][: len(names)] == seen["popups"][: len(names)] == names
    assert seen["header"] == ["Synthetic data", "8 of 21 photos located", printable(everything)]
    assert seen["layers"][:5] == ["Located", "Uncertain", "Corrected", "Rejected", "Recorded"]
    assert (seen["overlays"], seen["plots"]) == (3, 4)


def test_a_long_table_pages_filters_and_sorts(browse):
    script = """
        seen.rows = [all("tbody tr").length];
        document.getElementById("more").click();
        seen.rows.push(all("tbody tr").length);
        Object.assign(document.getElementById("filter"), { value: "FAILED" }).dispatchEvent(new Event("input"));
        seen.rows.push(all("tbody tr").length);
        all("th")[0].click();
        all("th")[0].click();
        seen.first = texts("td")[0];
    """
    seen = browse(report.render(make_flight(600), RunInfo(), None), script)
    assert seen == {"rows": [500, 600, 50], "first": "IMG_0599.jpg"}


def test_a_page_without_any_position_still_works(browse):
    page = report.render([make_record(status=Status.FAILED, off_en=None)], RunInfo(), None)
    assert browse(page, "seen.cells = texts('td')") == {"cells": ["a.jpg", "Failed", "The file is cut off."]}


def test_the_page_links_to_nothing_and_credits_leaflet(records, mosaic, tmp_path):
    page = report.render(records, RunInfo(inputs=(tmp_path,)), mosaic).decode()
    assert not re.search(r"<(script|link|img|iframe)\b[^>]*(src|href)=\"(?!data:)", page)
    assert "Volodymyr Agafonkin" in page
    assert str(tmp_path) not in page
    assert "made-up" not in page


def test_the_audit_is_shown_with_names_as_text():
    records = [make_record(name, heading_deg=210.0) for name in AWKWARD_NAMES[1:3]] + [make_record()]
    section = report.render(records, RunInfo(), None).decode().split('class="card audit"')[1].split("</section>")[0]
    assert "flipped by 180° in 2 photos" in section
    assert "&lt;img src=x" in section
    assert "<img" not in section
