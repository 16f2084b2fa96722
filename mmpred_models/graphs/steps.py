"""The two steps of a forecast, each of which is a graph for every shape that it takes."""

from typing import NamedTuple

BATCHES = (1, 8)
"""Windows that a graph takes at once. More would no longer fit a processor's cache."""
USUAL_POINTS, MOST_POINTS = 512, 2048
"""Rows in a frame: the most that saved graphs take, and that any do. Beyond, PyTorch is as fast."""


class Crop(NamedTuple):
    """`Model.crop`."""

    batch: int
    points: int
    crowds: bool


class Networks(NamedTuple):
    """`Model.forecast`."""

    batch: int
    samples: int


Step = Crop | Networks


def frame_sizes(fewest: int, most: int) -> list[int]:
    """The rows that frames are padded to. They double, so that a few graphs serve all frames."""
    sizes = [fewest]
    while sizes[-1] < most:
        sizes.append(2 * sizes[-1])
    return sizes
