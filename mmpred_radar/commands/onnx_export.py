"""`mmpred export`: the whole model, points to futures, as one ONNX file."""

import json
import logging
import warnings
from dataclasses import fields
from pathlib import Path

import torch
from torch import Tensor, nn

from mmpred_models.clouds.points import MAX_POINTS, POINT_COLUMNS
from mmpred_models.errors import InputError
from mmpred_models.forecast import Forecast
from mmpred_models.model import Model
from mmpred_models.saving.folder import find_model
from mmpred_radar.commands.files import check_output, replacing

POSE_OUTPUTS = 5
MAX_STEPS = 20
"""Sampling is unrolled, so the file grows with every step."""


class _FirstOutputs(nn.Module):
    def __init__(self, model: Model, count: int) -> None:
        super().__init__()
        self.model, self.count = model, count

    def forward(self, inputs: Tensor, noise: Tensor) -> tuple[Tensor, ...]:
        return self.model(inputs, noise)[: self.count]


def export_onnx(
    folder: Path, output: Path, samples: int, points: int | None, places: bool = False
) -> None:
    check_output(output, (".onnx",), folder)
    model = Model.load(find_model(folder))
    spec = model.spec
    if (steps := model.description["sampling"]["forecaster"].get("steps", 0)) > MAX_STEPS:
        raise InputError(f"{folder} samples in {steps} steps; ONNX export takes up to {MAX_STEPS}")
    points = max(256, spec.points) if points is None else points
    if not 1 <= points <= MAX_POINTS:
        raise InputError(f"--points is {points}, but must be from 1 to {MAX_POINTS}")
    name, given = "radar", torch.zeros(1, spec.radar_frames, points, len(POINT_COLUMNS))
    if model.branches is None:
        name, given = "poses", torch.zeros(1, spec.history, spec.joints, 3)
    noise = torch.zeros(model.noise_shape(samples))
    outputs = [field.name for field in fields(Forecast)][: None if places else POSE_OUTPUTS]
    # The exporter is talkative about its own internals.
    for logger in ("torch.onnx", "onnx_ir"):
        logging.getLogger(logger).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _FirstOutputs(model, len(outputs)).eval(),
            (given, noise),
            input_names=[name, "noise"],
            output_names=outputs,
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props["spec"] = json.dumps(spec.to_dict())
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with this machine's paths in them.
    with replacing(output) as partial:
        program.save(partial, external_data=False)
    print(f"Wrote {output}: {name} {tuple(given.shape)} and noise {tuple(noise.shape)} in.")
