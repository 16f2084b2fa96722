"""How fast radar is simulated, and how fast raw samples are read, on one core.

python -m benchmarks.signal_chain
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import cost_of
from mmpred_radar import read_capture
from mmpred_radar.simulator.movements import Person
from mmpred_radar.simulator.radar import Radar
from mmpred_radar.simulator.surroundings import Surroundings
from tasks.reporting.terminal import print_table

FRAMES = 600
CFG = """channelCfg 15 7 0
profileCfg 0 77 7 6 60 0 0 60 1 {samples} 5000 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
chirpCfg 2 2 0 0 0 0 0 2
frameCfg 0 2 {loops} 0 {period_ms} 1 0
clutterRemoval -1 1
"""
RAW = ((256, 16, 100), (96, 96, 55), (256, 128, 100), (256, 128, 33.3))
"""Samples, loops and the frame period in ms. The last is near the most that the card carries."""


def cpu_s(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def frames_a_second(radars: list[Radar], people: int) -> str:
    rng, seconds = np.random.default_rng(0), 0.0
    for radar in radars:
        walks = [
            Person.random(rng).perform("walk", FRAMES, radar.period_s, rng) for _ in range(people)
        ]
        poses = np.array(walks) + np.array([0, 0, 1 - radar.height_m])
        room = Surroundings().varied(poses, -radar.height_m, rng)
        seconds += cpu_s(partial(radar.observe, poses, radar.period_s, rng, room))
    return f"{FRAMES * len(radars) / seconds:,.0f}"


def write_raw(path: Path, samples: int, loops: int, period_ms: float, frames: int) -> None:
    """Twenty moving targets in noise."""
    rng = np.random.default_rng(0)
    loop, antenna, sample = np.ogrid[:loops, :12, :samples]
    frame = rng.normal(0, 5, (loops, 12, samples, 2)) @ np.array([1, 1j])
    for speed, angle, distance in rng.uniform((-0.4, -0.3, 0.1), (0.4, 0.3, 0.9), (20, 3)):
        frame += 20 * np.exp(2j * np.pi * (speed * loop + angle * antenna + distance * sample))
    pairs = frame.reshape(-1, 2)
    content = np.hstack([pairs.real, pairs.imag]).astype("<i2").tobytes()
    with path.open("wb") as file:
        file.writelines([content] * frames)
    path.with_suffix(".cfg").write_text(
        CFG.format(samples=samples, loops=loops, period_ms=period_ms)
    )


def main() -> None:
    varied = [Radar().varied(np.random.default_rng(seed)) for seed in range(10)]
    print_table(
        [
            ["Simulated", "Frames a second"],
            ["One walker, the default radar", frames_a_second([Radar()] * 3, 1)],
            ["One walker, ten random radars", frames_a_second(varied, 1)],
            ["Three walkers, the default radar", frames_a_second([Radar()], 3)],
        ]
    )
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder, "adc_data.bin"), []
        for samples, loops, period_ms in RAW:
            write_raw(path, samples, loops, period_ms, 150)
            speed = 150 * period_ms / 1000 / cpu_s(partial(read_capture, path))
            rows.append([f"{samples} samples, {loops} loops, {period_ms} ms", f"{speed:.1f}"])
        print_table([["Raw samples of 12 antennas", "Times the radar's speed"], *rows])
        rows = []
        for frames in (100, 800):
            write_raw(path, *RAW[-1], frames)
            cost = cost_of("mmpred", "inspect", path, cwd=Path(folder))
            rows.append([f"{path.stat().st_size / 1e6:,.0f}", f"{cost.peak_mb:.0f}"])
        print_table([["`mmpred inspect` on a file of (MB)", "Peak memory (MB)"], *rows])


if __name__ == "__main__":
    main()
