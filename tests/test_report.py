"""What the report says."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers import ROOT

from mmpred_models.spec import Seen
from mmpred_radar.views.pages import render
from tasks.reporting import figures
from tasks.reporting.labels import LABELS, SPLIT_NAMES, formatted
from tasks.scoring.provenance import Provenance

TEMPLATES = ROOT / "tasks/reporting/templates"


def opening(ade=0.1, trained=("ann",), scored=("ann",), trained_on=None, seen=None):
    splits = ["train"] * len(trained) + ["test"] * len(scored)
    windows = pd.DataFrame({"split": splits, "subject": [*trained, *scored]})
    scores = {"ade": ade, "blind_ade": 0.3, "repeat_ade": 0.5, "likeliest_mpjpe_mm": 40}
    record = [Seen(dataset="own", subjects=seen, actions=[None])] if seen else []
    page = render(
        "result.html",
        TEMPLATES,
        metrics={"samples": 10, "test": scores | {"windows": 5}},
        split="test",
        split_names=SPLIT_NAMES,
        radar=True,
        spec=SimpleNamespace(future=10, period_s=0.1, radar_frames=9),
        provenance=Provenance("own", [], trained_on).with_people(windows, "test", record),
        formatted=formatted,
    )
    return " ".join(re.sub("</?b>", "", page).split())


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "(ADE) of 0.100 m, against 0.300 m for ignoring the radar and 0.500 m for repeating"),
        ({}, "better than both"),
        ({"ade": 0.4}, "no better than ignoring the radar"),
        ({"ade": 0.6}, "no better than either"),
        ({}, "The people scored were trained on (ann)"),
        ({"scored": ["<i>bo"]}, "were not trained on (&lt;i&gt;bo)"),
        ({"scored": ["ann", "bo"]}, "trained on (ann), and some were not (bo)"),
        ({"trained": [None], "scored": [None]}, "may have been trained on"),
        ({"trained": [], "trained_on": "mars"}, "trained on mars, and does not record whether"),
        ({"trained": [], "trained_on": "mars", "seen": ["ann"]}, "mars. The people scored were tr"),
        (
            {"trained_on": "own", "seen": ["bo"]},
            "own. The people scored were not trained on (ann).",
        ),
        ({"seen": [None]}, "The people scored were trained on (ann)"),
    ],
)
def test_the_opening_gives_the_result_and_whom_it_is_of(given, said):
    assert said in opening(**given)


def test_every_abbreviation_is_spelled_out():
    sources = [TEMPLATES / "report.html", *(ROOT / "tasks/reporting").glob("[dfl]*.py")]
    quoted = re.findall(r'"([^"\n{]+)"', "".join(each.read_text() for each in sources[1:]))
    shown = " ".join([sources[0].read_text(), *quoted, *(each.full for each in LABELS.values())])
    terms = " ".join(re.findall("<dt>(.+?)</dt>", (TEMPLATES / "terms.html").read_text()))
    abbreviation = re.compile(r"\b[A-Z]{3,}")
    assert set(abbreviation.findall(shown)) - {"SVG"} == set(abbreviation.findall(terms))


def test_a_flat_curve_is_drawn_flat():
    curve = pd.DataFrame({"epoch": [0, 1, 2], "validation": [24.06, 24.061, 24.063]})
    (axes,) = (figure := figures.curves({"refine": curve})).axes
    figures.data_url(figure)
    assert axes.get_ylim()[0] == 0
    assert not axes.yaxis.get_offset_text().get_text()
