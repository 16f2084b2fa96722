"""The whole model as one module: raw radar frames, or poses, and noise in; futures out."""

from copy import deepcopy
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from mmpred_models.arguments import sample_count
from mmpred_models.body.poses import facing, from_pelvis, turned
from mmpred_models.branches import Branches
from mmpred_models.clouds.centring import someone_moves
from mmpred_models.clouds.cropping import crop_and_pad
from mmpred_models.clouds.sightline import sighted
from mmpred_models.errors import InputError, SettingsError, naming
from mmpred_models.evidence import Evidence
from mmpred_models.forecasting.base import Futures
from mmpred_models.places.placing import Placing, Poses
from mmpred_models.saving import format1
from mmpred_models.saving.description import PARTS, for_inference
from mmpred_models.saving.folder import DESCRIPTION, SavedModel
from mmpred_models.saving.storage import load_weights, write_network
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.defaults import completed_block
from mmpred_models.settings.registry import FORECASTERS, SAMPLERS, build
from mmpred_models.spec import DataSpec
from mmpred_models.trust.familiar import Familiar
from mmpred_models.trust.finish import Finish
from mmpred_models.trust.novelty import Novelty

DIRECTED = (0, 1, 5, 6)
"""A forecast's fields that are places: the futures, the history, the position and the path."""


class Model(nn.Module):
    """Without a pose regressor it has no branches, and takes the history's poses.

    A setting that the description lacks takes its default.
    """

    def __init__(self, description: Settings) -> None:
        super().__init__()
        self.description, sampling = description, description["sampling"]
        self.spec = spec = DataSpec.from_dict(description["spec"])
        blocks: Settings = {
            part: None if description[part] is None else completed_block(kind, description[part])
            for part, kind in PARTS.items()
        }
        branches = [blocks[part] for part in ("pose", "refine", "fdm")]
        self.branches = None if branches[0] is None else Branches(spec, *branches)
        fdm = self.branches.fdm.shape if self.branches and self.branches.fdm else None
        with naming("forecaster"):
            self.forecaster = build(FORECASTERS, blocks["forecaster"], spec, fdm)
            if fdm and (spec.face_forward or not self.forecaster.reads_fdm):
                raise ValueError("fdm needs gst, humanmac, rd_diff or mlp, without face_forward")
            self.forecaster.configure(**sampling["forecaster"])
        self.sampler = None
        if blocks["sampler"]:
            with naming("sampler"):
                self.sampler = build(
                    SAMPLERS, blocks["sampler"], spec, fdm, self.forecaster.offer()
                )
                self.sampler.configure(**sampling["sampler"])
        self.noise_layout = (self.sampler or self.forecaster).noise_layout
        with naming("finish"):
            self.finish = Finish(spec, description["samples"], **description["finish"])
        self.placing = Placing(spec, description["samples"], description.get("places"))
        self.familiar = Familiar(**description.get("familiar", {}))
        self.repertoire = Novelty(spec.joints) if spec.sensor.any_radar else None
        """Of all that it learnt, simulated or real. `finish` knows only the real people."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.of(SavedModel.read(folder))

    @classmethod
    def of(cls, saved: SavedModel) -> Self:
        folder, description = saved.folder, deepcopy(saved.description)
        weights = {name: torch.from_numpy(array) for name, array in saved.weights.items()}
        try:
            if description["format"] == 1:
                description, weights = format1.migrated(description, weights)
            # Initial weights are random, and loading should not disturb the caller's generator.
            with torch.random.fork_rng(devices=[]):
                model = cls(description)
            unused = model.drop_training_parts()
        except SettingsError as error:
            raise InputError(f"cannot build the model in {folder}: {error}") from error
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"{folder / DESCRIPTION} is damaged, at: {error}") from error
        load_weights(folder, model, {k: v for k, v in weights.items() if not k.startswith(unused)})
        return model

    def save(self, folder: Path) -> None:
        """Afterwards the model can forecast, but not train."""
        self.drop_training_parts()
        write_network(folder, self.description, self)

    def drop_training_parts(self) -> tuple[str, ...]:
        """Returns how their weights' names began."""
        self.description, dropped = for_inference(self.description), []
        for path, network in list(self.named_modules()):
            for name in getattr(network, "training_only", ()):
                setattr(network, name, None)
                dropped.append(f"{path}.{name}.")
        return tuple(dropped)

    def parts(self) -> dict[str, nn.Module]:
        """The networks that this variant has, by the name of the stage that trains each."""
        named = dict(self.named_children())
        named |= dict(self.branches.named_children()) if self.branches else {}
        return {name: part for name, part in named.items() if name in PARTS}

    def noise_shape(self, samples: int) -> tuple[int, ...]:
        return self.noise_layout.shape(sample_count(samples))

    def draw(self, evidence: Evidence, noise: Tensor) -> Futures:
        named = self.noise_layout.named(noise)
        if self.sampler:
            return self.sampler(self.forecaster.decoder(evidence), evidence, named)
        return self.forecaster(evidence, named)

    def crop(self, radar: Tensor, crowds: bool) -> Tensor:
        """Raw windows (batch, frames, any points, 5) -> the clouds that the networks read."""
        if not self.spec.sensor.has_doppler:
            radar = radar * radar.new_tensor([1, 1, 1, 0, 1])
        return crop_and_pad(radar, self.spec.points, self.spec.sensor, crowds=crowds)

    def forward(self, inputs: Tensor, noise: Tensor, crowds: bool = True) -> tuple[Tensor, ...]:
        """A batch of windows, and noise of `noise_shape` -> a `Forecast`'s fields."""
        return self.forecast(inputs if self.branches is None else self.crop(inputs, crowds), noise)

    def _observe(self, read: Tensor) -> tuple[Evidence, Tensor]:
        """The evidence, and whether anyone is seen."""
        if self.branches is None:
            return Evidence(from_pelvis(read)), read.new_ones(len(read), dtype=torch.bool)
        return self.branches(read), someone_moves(read, self.spec.sensor)

    def forecast(self, read: Tensor, noise: Tensor) -> tuple[Tensor, ...]:
        """As `forward`, from cropped clouds or from poses."""
        if not (self.branches and self.spec.sensor.any_radar):
            return self._forecast(read, noise)
        read, angle = sighted(read, self.spec.sensor)
        fields = enumerate(self._forecast(read, noise))
        return tuple(turned(each, -angle) if i in DIRECTED else each for i, each in fields)

    def _forecast(self, read: Tensor, noise: Tensor) -> tuple[Tensor, ...]:
        evidence, seen = self._observe(read)
        history = evidence.history
        turn = facing(history, self.spec.skeleton) if self.spec.face_forward else None
        if turn is not None:
            evidence = Evidence(turned(history, turn))
        strangeness = self.finish.novelty.distance(evidence.history)
        widening = self.finish.novelty.widening(strangeness)
        finished = self.finish(self.draw(evidence, noise), evidence.history, widening)
        futures = finished.futures if turn is None else turned(finished.futures, -turn)
        course = self.placing.course(read)
        if self.repertoire:
            strangeness = self.repertoire.distance(evidence.history)
        familiar = self.familiar(strangeness, course.velocity)
        poses = Poses(history, futures, finished.weights)
        places = self.placing(read, course, poses, widening, familiar)
        radius = self.finish.radius(finished)
        return futures, history, finished.weights, radius, seen, *places, familiar
