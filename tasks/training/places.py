"""Teach a finished model its places. The networks that give its poses stay as they are."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.body.poses import facing, turned
from mmpred_models.clouds.sightline import sighted
from mmpred_models.forecasting.base import Futures
from mmpred_models.model import Model
from mmpred_models.places.course import course_of_clouds
from mmpred_models.places.learnt import LearntPlaces
from mmpred_models.settings.annotations import Settings
from mmpred_models.settings.defaults import completed, keywords
from mmpred_models.trust.finish import weighted_mean
from tasks.data.label_offset import label_offset, offset_rows
from tasks.training.calibration import conformal_multiples
from tasks.training.examples import Examples
from tasks.training.windows import Windows

MOST_WINDOWS, TIMED_WINDOWS = 20_000, 4000
MOST_POINTS = 200_000
"""In a batch of windows that is read."""
BATCH = 128
EPOCHS, FEWEST_STEPS, MOST_STEPS = 40, 200, 4000
LIBRARY_STEPS = 3
"""Times as many, where it must also learn to walk."""
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.05
LEAST_SCALE = 0.02
INPUT_NOISE = 0.15
"""In standard deviations. A model errs more on new windows than on those that trained it."""
REMOUNTED_SHARE, REMOUNTED_M = 0.1, 0.3
"""So that the cloud's height decides where the radar's is not as in training."""


def places_block(windows: Windows, takes_radar: bool) -> Settings | None:
    """For model.json, with every constant written out. Format 1's shards have no places."""
    if not takes_radar or windows.pelvises is None:
        return None
    return completed(keywords(LearntPlaces), {})


class PlaceLessons:
    def __init__(self, learnt: LearntPlaces, windows: Windows) -> None:
        assert windows.pelvises is not None
        self.learnt, self.windows, self.examples = learnt, windows, Examples(windows, None)
        training = windows.split("train")
        numbers = training[offset_rows(len(training))]
        rows, points = windows.starts[numbers], windows.spec.points
        clouds = windows.clouds(numbers, points, torch.zeros(len(numbers), 1, dtype=torch.long))
        poses = (windows.poses[rows] + windows.pelvises[rows, None]).cpu().numpy()
        self.offset = label_offset(
            clouds[:, 0].cpu().numpy(), poses, windows.spec.marks, windows.spec.sensor
        )
        self.shift = windows.pelvises.new_tensor(self.offset)

    def _true_places(self, numbers: Tensor) -> Tensor:
        """(windows, history and future frames, 3)."""
        spec = self.windows.spec
        frames = spec.lead_in + torch.arange(spec.history + spec.future)
        assert self.windows.pelvises is not None
        places = self.windows.pelvises[self.windows.starts[numbers, None] + frames]
        return places + self.shift * self.windows.is_recorded(numbers).to(places)[:, None, None]

    def _batches(self, numbers: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Windows' numbers, with their clouds and true places as the model turns them."""
        spec = self.windows.spec
        for batch in numbers.split(max(1, MOST_POINTS // (spec.radar_frames * spec.points))):
            clouds, places = self.windows.clouds(batch, spec.points), self._true_places(batch)
            if spec.sensor.any_radar:
                clouds, angle = sighted(clouds, spec.sensor)
                places = turned(places, angle)
            yield batch, clouds, places

    def speeds(self) -> Tensor:
        """Of the clouds of training windows."""
        batches = self._batches(self.windows.taught(TIMED_WINDOWS))
        courses = (course_of_clouds(clouds, self.windows.spec) for _, clouds, _ in batches)
        return torch.cat([course.velocity.norm(dim=1) for course in courses])

    @torch.no_grad()
    def _read(self, numbers: Tensor) -> list[Tensor]:
        """The clouds' middles, the network's inputs, the estimated histories, and true places."""
        parts = []
        for batch, clouds, places in self._batches(numbers):
            history = self.examples.views[0]["history"][batch].to(self.windows.device).float()
            parts.append((*self.learnt.read(clouds, history), history, places))
        return [torch.cat(each) for each in zip(*parts, strict=True)]

    def fit(self) -> None:
        """Each true future stands for the one that a forecast will have guessed."""
        learnt, numbers = self.learnt, self.windows.taught(MOST_WINDOWS)
        middles, inputs, histories, truth = self._read(numbers)
        if self.windows.spec.sensor.any_radar:  # As `encode` turned them.
            futures = self.examples.plain(numbers).future[:, None]
        else:
            futures = self.windows.future(numbers)[:, None]
        learnt.mean, learnt.scale = inputs.mean(0), inputs.std(0, correction=0) + LEAST_SCALE
        most = MOST_STEPS * (LIBRARY_STEPS if self.windows.drawn else 1)
        steps = min(most, max(FEWEST_STEPS, EPOCHS * len(numbers) // BATCH))
        optimiser = torch.optim.AdamW(learnt.parameters(), weight_decay=WEIGHT_DECAY, foreach=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps)
        for rows in torch.randint(len(numbers), (steps, BATCH)):
            given = inputs[rows]
            remounted = torch.rand_like(given[:, -1]) < REMOUNTED_SHARE
            given[:, -1] += REMOUNTED_M * remounted * torch.randn_like(given[:, -1])
            given = learnt.standardised(given) + INPUT_NOISE * torch.randn_like(given)
            position, path = learnt(middles[rows], given, histories[rows], futures[rows])
            past, ahead = truth[rows].split([position.shape[1], path.shape[2]], 1)
            # The path is judged from its own start, so that it does not make up for the position.
            astray = (path[:, 0] - position[:, -1:]) - (ahead - past[:, -1:])
            loss = (position - past).norm(dim=-1).mean() + astray.norm(dim=-1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()

    @torch.no_grad()
    def fit_regions(self, model: Model, numbers: Tensor, drawn: Futures, history: Tensor) -> None:
        """`drawn` are those windows' futures, and `history` theirs as the forecaster saw it."""
        learnt, spec, widening = self.learnt, model.spec, model.finish.novelty(history)
        futures, weights, _ = model.finish(drawn, history, widening)
        middles, inputs, histories, truth = self._read(numbers)
        if spec.face_forward:
            futures = turned(futures, -facing(histories, spec.skeleton))
        _, paths = learnt(middles, learnt.standardised(inputs), histories, futures)
        truth = truth[:, spec.history :]
        for count, multiples in enumerate(learnt.multiples, 1):
            first = paths[:, :count], F.normalize(weights[:, :count], p=1)
            errors = (weighted_mean(*first) - truth).norm(dim=-1)
            multiples.copy_(conformal_multiples(errors / learnt.spread(*first, widening)))
