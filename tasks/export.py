"""Stage: gather the trained parts into one model folder, teach it places, and calibrate it."""

from dataclasses import asdict
from pathlib import Path

import torch

from mmpred_models.forecasting.base import BaseSampler, Futures
from mmpred_models.graphs.making import save_graphs
from mmpred_models.model import Model
from mmpred_models.saving.description import PARTS, description_of
from mmpred_models.saving.storage import read_description, read_weights
from tasks.runtime.stage import Stage, run_stage
from tasks.training.calibration import fit_familiar, fit_finish, fit_novelty
from tasks.training.examples import Examples
from tasks.training.loop import seed_everything
from tasks.training.mixed import windows_of
from tasks.training.phases import Phases
from tasks.training.places import PlaceLessons, places_block
from tasks.training.windows import Windows

TRAINING_STANCES = 16_000
CALIBRATION_FUTURES = 5000
WINDOWS_PER_NOISE = 16
HELD_OUT_EVERY = 8
"""Even, so that these windows are not among those that give the repertoire's anchors."""


@torch.no_grad()
def calibrate(
    model: Model, windows: Windows, samples: int, places: PlaceLessons | None = None
) -> None:
    examples, drawn = Examples(windows, None), []
    training = examples.plain(windows.split("train", TRAINING_STANCES))
    numbers = windows.calibrating(max(200, CALIBRATION_FUTURES // samples))
    held_out = examples.plain(numbers)
    for start in range(0, len(held_out.future), WINDOWS_PER_NOISE):
        noise = torch.randn(model.noise_shape(samples)).to(windows.device)
        drawn.append(model.draw(held_out.part(start, WINDOWS_PER_NOISE).evidence, noise))
    poses, log_odds, copies = zip(*drawn, strict=True)
    odds, history = None if log_odds[0] is None else torch.cat(log_odds), held_out.evidence.history
    fit_novelty(model.finish.novelty, training.evidence.history, history)
    known, novelty = history, model.finish.novelty
    if model.repertoire:
        taught = examples.plain(windows.taught(TRAINING_STANCES // 2)).evidence.history
        known = torch.cat([history, taught[1::HELD_OUT_EVERY]])
        fit_novelty(novelty := model.repertoire, taught[::2], known)
    speeds = places.speeds() if places else None
    model.familiar = fit_familiar(novelty, known, speeds, walks=bool(windows.drawn))
    model.description["familiar"] = asdict(model.familiar)
    futures = Futures(torch.cat(poses), odds, copies[0])
    fit_finish(model.finish, futures, history, held_out.future)
    if places:
        places.fit_regions(model, numbers, futures, history)


def export(stage: Stage) -> None:
    settings = stage.settings
    windows, samples = windows_of(stage), settings["samples"]
    parts = {name: read_description(Path("data", name)) for name in PARTS}
    described = description_of(
        windows.spec, parts, settings["sampling"], samples, settings["finish"]
    )
    seed_everything(settings["seed"], "places")
    model = Model(described | {"places": places_block(windows, parts["pose"] is not None)})
    model, places = model.to(windows.device).eval(), None

    def load_parts(trained_on: Windows) -> None:
        for name, part in model.parts().items():
            saved = Phases(model.forecaster, part) if isinstance(part, BaseSampler) else part
            read_weights(Path("data", name, trained_on.twin_folder), saved)

    load_parts(unseen := windows.for_twin() or windows)
    if model.placing.learnt:
        places = PlaceLessons(model.placing.learnt, unseen)
        places.fit()
        offset = ", ".join(f"{metres:.2f}" for metres in places.offset)
        stage.log(f"Places: the labels were moved to the radar's origin, by {offset} m")
    seed_everything(settings["seed"], stage.name)
    calibrate(model, unseen, samples, places)
    chosen = {name: getattr(model.finish, name) for name in ("rigidity", "proportions")}
    model.description["finish"] = settings["finish"] | chosen
    load_parts(windows)
    model.save(stage.output())
    stage.log(save_graphs(stage.output()))


if __name__ == "__main__":
    run_stage(export)
