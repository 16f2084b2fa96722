"""Statistics and pictures of real clouds beside simulated ones. Nothing here enters the simulator.

python -m benchmarks.realism.rooms DATA PICTURE.png

mmGait and RadHAR have no poses. Their twins are a built-in walker on the real person's stretch of
floor, before a radar with the recording's own steps. Its threshold is the one that gives
the nearest number of points; all else is the simulator's default.
"""

import sys
import zipfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.realism.mars import takes, twins
from mmpred_models.clouds.points import ANTENNA_LEAKAGE_M
from mmpred_radar.arrays import Array
from mmpred_radar.captures.capture import Hints
from mmpred_radar.captures.reading import finish, parse
from mmpred_radar.signal.antennas import BOARDS, TI_ORDER
from mmpred_radar.signal.cfar import PEAKS_ONLY, Cfar
from mmpred_radar.signal.chain import Chain
from mmpred_radar.simulator.body import Body, as_array
from mmpred_radar.simulator.fitted import all_fits
from mmpred_radar.simulator.gait import stepping
from mmpred_radar.simulator.movements import AT_REST
from mmpred_radar.simulator.radar import ROOM_CHAIN, Radar
from mmpred_radar.simulator.surroundings import Surroundings
from tasks.reporting.terminal import print_table

FRAMES = 600
THRESHOLDS_DB = range(20, 41, 3)
PERSON_M = 0.6


class Recording(NamedTuple):
    member: str
    period_s: float
    chain: Chain
    floor_m: tuple[float, float]
    """The nearest and farthest that the person walks."""


_FAR = replace(ROOM_CHAIN, samples=256, second_peak=None)
RECORDINGS = {
    "mmGait 77 GHz": Recording(
        "mmgait/room2-77GHz-002.csv",
        0.1,
        replace(_FAR, range_step_m=0.039, doppler_step_m_s=0.294),
        (1.3, 6.2),
    ),
    "mmGait 60 GHz": Recording(
        "mmgait/room2-60GHz-002.csv",
        0.1,
        replace(_FAR, loops=32, range_step_m=0.039, doppler_step_m_s=0.147),
        (2.9, 6.1),
    ),
    "RadHAR": Recording(
        "radhar/walk/__20_walk_1.txt",
        1 / 30,
        Chain(
            BOARDS["xWR1443"].antennas(TI_ORDER), 128, 16, 0.0436, 0.615, doppler_cfar=PEAKS_ONLY
        ),
        (0.9, 2.5),
    ),
}


def pacing(floor_m: tuple[float, float], period_s: float, rng: np.random.Generator) -> Array:
    """To and fro along the line of sight, turning at each end."""
    near, far = floor_m
    phase = np.arange(FRAMES) * period_s * 2 * np.pi / (2 * (far - near) + 2)
    y = near + (far - near) * (0.5 + np.arcsin(0.98 * np.sin(phase)) / (2 * np.arcsin(0.98)))
    speed = np.abs(np.gradient(y, period_s))
    degrees = as_array(AT_REST) + stepping(0.85 * period_s * np.arange(FRAMES), 19 * speed)
    degrees[:, 0, 2] += 90 + 90 * np.tanh(4 * np.cos(phase))
    return Body.random(rng).pose(degrees) + np.outer(y, (0, 1, 0))[:, None]


def twin(recording: Recording, points: int) -> list[Array]:
    _, period_s, chain, floor_m = recording
    rng, room = np.random.default_rng(0), Surroundings(back_m=floor_m[1] + 1)
    poses = pacing(floor_m, period_s, rng)
    radars = (Radar(replace(chain, range_cfar=Cfar(level))) for level in THRESHOLDS_DB)
    versions = (radar.observe(poses, period_s, rng, room) for radar in radars)
    return min(versions, key=lambda clouds: abs(sum(map(len, clouds)) - points))


def pairs(data: Path) -> dict[str, list[Array]]:
    real = takes(data, "validation")
    found = {
        name: [cloud for take in version for cloud in take.clouds]
        for name, version in (
            ("MARS", real),
            ("MARS, simulated", twins(real, all_fits()["first"].values, 0)),
        )
    }
    for name, recording in RECORDINGS.items():
        member = recording.member
        with zipfile.ZipFile(data / "rooms.zip") as archive:
            capture = finish(parse([archive.read(member)], member, Hints()), Hints(), None)
        found[name] = [
            points[np.linalg.norm(points[:, :3], axis=1) > ANTENNA_LEAKAGE_M]
            for _, points in islice(capture, FRAMES)
        ]
        found[f"{name}, simulated"] = twin(recording, sum(map(len, found[name])))
    return found


def centred(clouds: list[Array]) -> Array:
    """Moving points, from their frame's strongest on the floor plane."""
    moving = [cloud[cloud[:, 3] != 0] for cloud in clouds if cloud[:, 3].any()]
    return np.concatenate([each - each[each[:, 4].argmax()] * (1, 1, 0, 0, 0) for each in moving])


def statistics(clouds: list[Array]) -> list[str]:
    counts, around = [len(cloud) for cloud in clouds], centred(clouds)
    on_person = np.linalg.norm(around[:, :2], axis=1) < PERSON_M
    low, high = np.percentile(around[on_person, :3], (10, 90), axis=0)
    return [
        "{:.0f} ({:.0f} to {:.0f})".format(*np.percentile(counts, (50, 10, 90))),
        f"{(np.concatenate(clouds)[:, 3] == 0).mean():.0%}",
        f"{np.median(np.abs(around[:, 3])):.2f}",
        f"{1 - on_person.mean():.0%}",
        ", ".join(f"{span:.2f}" for span in high - low),
    ]


def picture(found: dict[str, list[Array]], path: Path) -> None:
    figure = Figure((2.6 * len(found), 8), layout="constrained")
    for (name, clouds), column in zip(found.items(), figure.subplots(3, len(found)).T, strict=True):
        shown = clouds[200:320]
        points, around = np.concatenate(shown), centred(shown)
        frame = np.arange(len(shown)).repeat([len(cloud) for cloud in shown])
        colours = {"s": 2, "cmap": "coolwarm", "vmin": -1.2, "vmax": 1.2}
        column[0].scatter(frame, points[:, 1], c=points[:, 3], **colours)
        column[0].set(title=name, xlabel="frame", ylabel="y (m)", ylim=(0, 8))
        column[1].scatter(*points[:, :2].T, c=points[:, 3], **colours)
        column[1].set(xlabel="x (m)", ylabel="y (m)", xlim=(-4, 4), ylim=(0, 8))
        column[2].scatter(*around[:, [0, 2]].T, c=around[:, 3], **colours)
        column[2].set(
            xlabel="x from the strongest (m)", ylabel="z (m)", xlim=(-1.5, 1.5), ylim=(-2, 2)
        )
    figure.savefig(path, dpi=80)


def main() -> None:
    found = pairs(Path(sys.argv[1]))
    header = ["", "Points", "Still", "Speed (m/s)", "Ghosts", "Span in x, y, z (m)"]
    print_table([header, *([name, *statistics(clouds)] for name, clouds in found.items())])
    picture(found, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
