"""An endless supply of short scenes: recorded motion, varied, with made-up motion in its gaps."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans2

from mmpred_models.settings.annotations import Amount
from mmpred_radar.arrays import Array
from mmpred_radar.motion.bodies import facing_of, on_floor, turned_by, with_bone_lengths
from mmpred_radar.motion.clips import Clip
from mmpred_radar.motion.postures import exercised, generated
from mmpred_radar.motion.walking import strides_in, walked
from mmpred_radar.motion.widening import mirrored, recombined, retimed
from mmpred_radar.simulator.body import Body
from mmpred_radar.simulator.movements import HELD, Person

SCENE_S = 8.0
SNIPPET_S = 1.0
KINDS_OF_SNIPPET = 150
SPEEDS = (0.55, 1.2)
"""People move more slowly at home than they perform in a studio."""
IDLE_M_S, FRANTIC_M_S = 0.15, 2.0
"""Of the joints, on average. A radar sees little of the one, and rooms seldom hold the other."""
RETURNED_M = 0.25
"""A clip whose joints all end this near their start is one repetition of something."""
RECOMBINED_CHANCE = 0.15
LEG_LENGTH = (0.9, 1.0)


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """How often each kind of scene comes up."""

    recorded: Amount = 0.38
    walking: Amount = 0.24
    exercises: Amount = 0.28
    postures: Amount = 0.05
    resting: Amount = 0.05
    """Sitting down and falling, and getting up again."""

    def __post_init__(self) -> None:
        if not any(vars(self).values()):
            raise ValueError("at least one kind of scene must have a share")


def _described(clip: Clip, start: int) -> tuple[Array, float]:
    """A snippet's mean pose and how it swings, whichever way it faces; and its joints' speed."""
    poses = clip.poses[start : start + round(SNIPPET_S / clip.period_s)]
    own = turned_by(poses - poses[:, :1], -facing_of(poses[:1]).repeat(len(poses)))
    speed = np.linalg.norm(np.diff(poses, axis=0), axis=-1).mean() / clip.period_s
    return np.concatenate([own.mean(0), 2 * own.std(0)]).ravel(), float(speed)


def _chances(clips: Sequence[Clip], snippets: list[tuple[int, int]]) -> Array:
    """Rare movements come up more often than the library has them, and standing about less."""
    described = [_described(clips[index], start) for index, start in snippets]
    features, speeds = map(np.array, zip(*described, strict=True))
    with warnings.catch_warnings(action="ignore"):  # Of empty clusters, which do no harm.
        count = max(1, min(KINDS_OF_SNIPPET, len(features) // 10))
        _, kinds = kmeans2(features, count, minit="points", seed=0)
    liveliness = (speeds / IDLE_M_S).clip(0.2, 1) * (
        FRANTIC_M_S / speeds.clip(min=FRANTIC_M_S)
    ) ** 3
    chances = liveliness / np.cbrt(np.bincount(kinds)[kinds] + 5)
    return np.asarray(chances / chances.sum())


def _repeated(clip: Clip) -> Clip:
    """To fill a scene, if it ends as it began."""
    gap, frames = clip.poses[-1] - clip.poses[0], round(SCENE_S / clip.period_s)
    if len(clip.poses) >= frames or np.linalg.norm(gap, axis=1).max() > RETURNED_M:
        return clip
    closed = clip.poses - np.linspace(0, 1, len(clip.poses))[:, None, None] * gap
    return Clip(closed[np.arange(frames) % (len(closed) - 1)], clip.period_s)


class Repertoire:
    """All clips must have one frame rate."""

    def __init__(self, clips: Sequence[Clip], mixture: Mixture) -> None:
        self.clips, self.period_s = clips, clips[0].period_s
        step = round(SNIPPET_S / self.period_s)
        self.snippets = [
            (index, start)
            for index, clip in enumerate(clips)
            for start in range(0, max(1, len(clip.poses) - step // 2), step)
        ]
        self.chances = _chances(clips, self.snippets)
        self.strides = [stride for clip in clips for stride in strides_in(clip)]
        self.kinds, shares = list(vars(mixture)), np.array([*vars(mixture).values()])
        self.shares = shares / shares.sum()

    def draw(self, rng: np.random.Generator) -> tuple[str, Clip]:
        """A kind of scene, and one of that kind, on a new body."""
        kind = str(rng.choice(self.kinds, p=self.shares))
        clip = self._of_kind(kind, rng)
        clip = mirrored(clip) if rng.random() < 0.5 else clip
        lengths = Body.random(rng).bone_lengths(rng.uniform(*LEG_LENGTH))
        return kind, Clip(with_bone_lengths(clip.poses, lengths), clip.period_s)

    def _of_kind(self, kind: str, rng: np.random.Generator) -> Clip:
        if kind == "recorded":
            clip = self._recorded(rng)
        elif kind == "walking" and self.strides:
            stride = self.strides[rng.integers(len(self.strides))]
            clip = walked(stride, SCENE_S, self.period_s, rng)
        elif kind in ("exercises", "postures"):
            return (exercised if kind == "exercises" else generated)(SCENE_S, self.period_s, rng)
        else:
            movement = "walk" if kind == "walking" else str(rng.choice(list(HELD)))
            frames = round(SCENE_S / self.period_s)
            poses = Person.random(rng).perform(movement, frames, self.period_s, rng)
            return Clip(on_floor(poses), self.period_s)
        chance = RECOMBINED_CHANCE / (3 if kind == "walking" else 1)
        return (rng.random() < chance and recombined(clip, self.clips, rng)) or clip

    def _recorded(self, rng: np.random.Generator) -> Clip:
        index, start = self.snippets[rng.choice(len(self.snippets), p=self.chances)]
        poses, speed = self.clips[index].poses, rng.uniform(*SPEEDS)
        frames = round(speed * SCENE_S / self.period_s)
        first = np.clip(start - frames // 2, 0, max(0, len(poses) - frames))
        return _repeated(retimed(Clip(poses[first : first + frames], self.period_s), speed))
