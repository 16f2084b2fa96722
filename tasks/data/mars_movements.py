"""Which movement each frame of MARS shows. Its files hold them in order, without naming them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

PARTS = ("train", "validate", "test")
MOVEMENTS = {
    2: (
        ("arms", 602, 201, 199),
        ("arms", 717, 239, 239),
        ("arms", 746, 249, 248),
        ("front_lunge", 795, 265, 265),
        ("front_lunge", 795, 265, 265),
        ("squat", 791, 264, 262),
        ("side_lunge", 795, 265, 265),
        ("side_lunge", 587, 196, 194),
        ("arm_and_leg", 596, 199, 197),
        ("arm_and_leg", 584, 195, 193),
    ),
    3: (
        ("arms", 530, 177, 176),
        ("arms", 529, 177, 175),
        ("arms", 529, 177, 175),
        ("front_lunge", 537, 179, 179),
        ("front_lunge", 533, 178, 176),
        ("squat", 537, 179, 178),
        ("side_lunge", 535, 179, 177),
        ("side_lunge", 536, 179, 177),
        ("arm_and_leg", 537, 179, 179),
        ("arm_and_leg", 535, 179, 177),
    ),
    4: (
        ("arms", 500, 167, 165),
        ("arms", 479, 160, 158),
        ("arms", 518, 173, 171),
        ("front_lunge", 522, 174, 174),
        ("front_lunge", 536, 179, 177),
        ("squat", 536, 179, 178),
        ("side_lunge", 534, 178, 178),
        ("side_lunge", 533, 178, 176),
        ("arm_and_leg", 450, 150, 149),
    ),
}
"""By subject: each movement's family, shared with its mirror image, and its frames in each part."""


class Movement(NamedTuple):
    number: int
    family: str


def movements_of(subject: int, part: str, stretches: Sequence[slice]) -> list[Movement] | None:
    """That of each unbroken stretch of a file's frames. None if they do not fit the counts."""
    listed = MOVEMENTS.get(subject, ())
    ends = np.cumsum([frames[PARTS.index(part)] for _, *frames in listed])
    stops = [stretch.stop for stretch in stretches]
    if not listed or stops[-1:] != [ends[-1]] or not np.isin(ends, stops).all():
        return None
    return [Movement(number, listed[number][0]) for number in np.searchsorted(ends, stops).tolist()]
