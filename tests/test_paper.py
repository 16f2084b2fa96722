"""The published architecture, at small sizes."""

import pytest
import torch
from helpers import ROOT, make_spec, radar_windows, randomised, settings_of, simulate

from flows.experiments import Study
from mmpred_models.body.poses import from_pelvis
from mmpred_models.branches import Branches
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.evidence import FDMShape
from mmpred_models.settings.registry import FORECASTERS, build
from mmpred_models.spec import Sensor


def small_branches(dataset):
    params = settings_of(dataset, ["paper"]).values
    parts = {name: params[name]["network"] for name in ("pose", "refine", "fdm")}
    smaller = (
        {"anchors": 6, "width": 32} if dataset == "mmbody" else {"widths": [8, 32], "inner": 8}
    )
    for name in ("pose", "fdm"):
        parts[name]["encoder"] |= smaller | {"neighbours": 4}
        parts[name]["transformer"] |= {"layers": 1, "head_width": 8, "hidden": 32, "dropout": 0.0}
    parts["refine"] |= {"width": 8, "blocks": 1, "limb_hidden": 16, "dropout": 0.0}
    parts["refine"]["local_points"] //= 10
    return Branches(make_spec(), **parts)


@pytest.mark.parametrize("dataset", ["mars", "mmbody"])
def test_both_encoders_ignore_padding_and_survive_empty_frames(dataset):
    branches, radar = randomised(small_branches(dataset)), torch.tensor(radar_windows(2))
    radar[0, 4], radar[1] = 0, 0
    tight, loose = (branches(crop_and_pad(radar, points, Sensor())) for points in (70, 100))
    for found, expected in zip(tight, loose, strict=True):
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("dataset", ["mars", "mmbody"])
def test_every_branch_learns(dataset):
    branches, poses = small_branches(dataset), from_pelvis(torch.tensor(simulate(36)[1]).float())
    clouds, history = (
        crop_and_pad(torch.tensor(radar_windows(4)), 16, Sensor()),
        poses.view(4, 9, 17, 3)[:, 4:],
    )
    optimiser, losses = torch.optim.Adam(branches.parameters(), 3e-3), []
    for _ in range(40):
        with torch.no_grad():
            coarse = branches.pose(clouds)
        parts = branches.pose.loss(clouds, history), branches.fdm.loss(clouds, history, history)
        losses.append(torch.stack([*parts, branches.refine.loss(coarse, clouds, history)]))
        optimiser.zero_grad()
        losses[-1].sum().backward()
        optimiser.step()
    assert (torch.stack(losses[-5:]).mean(0) < 0.9 * torch.stack(losses[:3]).mean(0)).all()


def test_gst_is_as_large_as_the_releases():
    network = settings_of("mmfi", ["paper"]).values["forecasters"]["gst"]["network"]
    gst = build(FORECASTERS, {"name": "gst", **network}, make_spec(), FDMShape(3, 32))
    assert sum(each.numel() for each in gst.parameters()) == pytest.approx(21.1e6, rel=0.02)


def test_the_small_preset_keeps_the_published_method_in_every_variant_of_table_3():
    def method(values):
        name = values["forecaster"]
        forecaster = values["forecasters"][name]
        branches = [values[part]["network"] for part in ("pose", "fdm")]
        return (
            [(each["reads"], each["loss"]) for each in branches],
            [values["refine"]["network"][key] for key in ("name", "residual", "levels")],
            [forecaster[key] for key in ("fdm", "sampler", "plan")],
            forecaster["network"]["diffusion"],
        )

    study = Study.load("modules", ROOT)
    for variant in study.variants.values():
        small, full = (
            method(settings_of("mars", [preset], study.set | variant).values)
            for preset in ("paper-small", "paper")
        )
        assert small == full
        assert small[3]["objective"] == "noise"
