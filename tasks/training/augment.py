"""Augmented training windows: the `augment` block of params.yaml."""

from typing import Annotated, NamedTuple

import torch
from torch import Tensor

from mmpred_models.body.poses import turned
from mmpred_models.clouds.sightline import sighted
from mmpred_models.settings.annotations import KeywordsOf, Settings, Share, block
from tasks.training.blend import Blend
from tasks.training.disturb import Disturb
from tasks.training.restyle import Restyle
from tasks.training.windows import Windows


class Batch(NamedTuple):
    clouds: Tensor
    history: Tensor
    future: Tensor


def _as_read(windows: Windows, clouds: Tensor, history: Tensor, future: Tensor) -> Batch:
    """As the model turns what it is given."""
    if not windows.spec.sensor.any_radar:
        return Batch(clouds, history, future)
    clouds, angle = sighted(clouds, windows.spec.sensor)
    return Batch(clouds, turned(history, angle), turned(future, angle))


def as_recorded(windows: Windows, numbers: Tensor, points: int) -> Batch:
    truth = windows.history(numbers), windows.future(numbers)
    return _as_read(windows, windows.clouds(numbers, points), *truth)


class Augment:
    """`reverse` is the share of the restyled radar windows that play backwards. They are the same
    poses in a new order, which makes a recording harder to memorise."""

    def __init__(
        self,
        *,
        clouds: Annotated[Settings, KeywordsOf(Disturb)] = block(),
        motion: Annotated[Settings, KeywordsOf(Restyle)] = block(),
        blend: Annotated[Settings, KeywordsOf(Blend)] = block(),
        reverse: Share = 0.0,
    ) -> None:
        self.disturb, self.restyle = Disturb(**clouds), Restyle(**motion)
        self.blend, self.reverse = Blend(**blend), reverse

    def _restyled(
        self, windows: Windows, numbers: Tensor, points: int
    ) -> tuple[Tensor | None, Tensor, Tensor]:
        spec, chosen = windows.spec, self.restyle.choose(len(numbers))
        times = self.restyle.times(chosen, spec)
        if points and self.reverse:
            backwards = chosen & (torch.rand(len(numbers)) < self.reverse)
            times[backwards] = times.shape[1] - 1 - times[backwards]
        times = windows.within_segment(numbers, times)
        frames = times[:, : spec.radar_frames].round().long()
        clouds = windows.clouds(numbers, points, frames) if points else None
        motion = windows.poses_at(numbers, times[:, spec.lead_in :])
        clouds, motion = self.restyle(chosen, clouds, motion, spec)
        if clouds is not None:
            # Doppler is a speed, so it follows the tempo, which is negative backwards.
            tempo = times[:, : max(2, spec.radar_frames)].diff().mean(1)
            clouds[..., 3] *= tempo.to(clouds)[:, None, None]
            self.blend(windows, numbers, ~chosen & windows.is_recorded(numbers), clouds, motion)
        return clouds, motion[:, : spec.history], motion[:, spec.history :]

    def poses(self, windows: Windows, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """The history and the future."""
        return self._restyled(windows, numbers, 0)[1:]

    def radar(self, windows: Windows, numbers: Tensor, points: int) -> Batch:
        clouds, history, future = self._restyled(windows, numbers, points)
        assert clouds is not None
        return _as_read(windows, self.disturb(clouds), history, future)
