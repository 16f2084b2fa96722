"""What a radar reports of people who move in a room."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mmpred_radar.arrays import Array, ComplexArray
from mmpred_radar.captures.axes import tilt_matrix, turned
from mmpred_radar.signal.antennas import BOARDS, TI_ORDER
from mmpred_radar.signal.cfar import PEAKS_ONLY, Cfar
from mmpred_radar.signal.chain import Chain, fft_size
from mmpred_radar.simulator.body import RADAR_HEIGHT_M
from mmpred_radar.simulator.scatterers import Reflection
from mmpred_radar.simulator.spectra import add_echoes, unit_noise
from mmpred_radar.simulator.surroundings import Echoes, Surroundings

FRAMES_AT_ONCE = 64
CELLS_AT_ONCE = 2**15
"""Spectra are made a few frames at a time, so that they stay in the processor's cache."""
FAINTEST_ECHO = 0.3
"""As a share of the noise. Fainter ones are left out."""
SPARSE_CHANCE = 0.25
"""Of a radar that reports only peaks, often and with coarse speeds, as TI's ROS demo does."""
HIGH_CHANCE = 0.35

ROOM_CHAIN = Chain(
    antennas=BOARDS["xWR1843"].antennas(TI_ORDER),
    samples=112,
    loops=16,
    range_step_m=0.05,
    doppler_step_m_s=0.3,
    remove_clutter=True,
    range_cfar=Cfar(15.0),
    second_peak=0.5,
)
"""It sees 6.4 m, and speeds up to 2.4 m/s."""


@dataclass(frozen=True)
class Radar:
    """It is at the origin. Poses and clouds are both levelled: x right, y forward, z up."""

    chain: Chain = ROOM_CHAIN
    period_s: float = 0.1
    height_m: float = RADAR_HEIGHT_M
    tilt_deg: float = 0.0
    """Downwards."""
    points: int = 64
    """A frame's list is cut after this many."""
    empty_chance: float = 0.0
    """Of a frame being lost."""
    gain_db: float = 49.0
    """Over the noise, for an echo of amplitude 1."""
    noise: float = 1.0
    """In the units of intensity, which is a whole number."""
    azimuth_width: float = 0.654
    """The x / range at which an antenna's pattern has fallen to 1 / e."""
    elevation_width: float = 0.477
    sidelobes_db: float = -15.2
    spacing: float = 1.0
    """Of the antennas, in half wavelengths. The chain takes it to be 1."""
    antenna_errors: tuple[complex, ...] | None = None
    """The gain of each virtual antenna, on a board that nobody has calibrated."""
    reflection: Reflection = field(default_factory=Reflection)

    def varied(self, rng: np.random.Generator) -> Self:
        """Another radar, from the span of those that people put in rooms.

        It has antennas with about this one's pattern, and bodies reflect to it about as to this.
        """
        sparse = rng.random() < SPARSE_CHANCE
        samples = int(rng.choice([64, 96, 112, 128]))
        loops = 16 if sparse else int(rng.choice([16, 16, 32]))
        remove_clutter, threshold_db = rng.random() < (0.2 if sparse else 0.9), rng.uniform(14, 25)
        board = BOARDS[rng.choice(["xWR1843", "xWR1843", "xWR6843AOP"])]
        chain = Chain(
            antennas=board.antennas(rng.permutation(3).tolist()),
            samples=samples,
            loops=loops,
            range_step_m=rng.uniform(5.5, 8) / fft_size(samples),
            doppler_step_m_s=2 * rng.uniform(3.5 if sparse else 2.2, 5.2) / loops,
            remove_clutter=remove_clutter,
            range_cfar=Cfar(threshold_db),
            # Otherwise the furniture would spill into the Doppler bins next to zero.
            doppler_cfar=PEAKS_ONLY if sparse or not remove_clutter else None,
            second_peak=0.5 if rng.random() < (0.2 if sparse else 0.5) else None,
            compensation=rng.uniform(0.5, 1),
        )
        height_m = rng.uniform(0.7, 2.4 if rng.random() < HIGH_CHANCE else 1.5)
        errors = np.exp(rng.uniform(0, 0.2) * rng.normal(size=(len(chain.antennas), 2)) @ [0.5, 1j])
        louder_db = threshold_db - ROOM_CHAIN.range_cfar.threshold_db + rng.uniform(-9, 4)
        periods_s = [0.05, 1 / 30] if sparse else [0.1, 0.1, 0.1, 0.055]
        return replace(
            self,
            chain=chain,
            period_s=float(rng.choice(periods_s)),
            height_m=height_m,
            tilt_deg=np.degrees(np.arctan((height_m - 1.1) / 3.5)) + rng.normal(0, 3),
            points=int(rng.choice([64, 64, 128, 256])),
            empty_chance=rng.uniform(0, 0.02),
            gain_db=Radar.gain_db + louder_db,
            noise=Radar.noise,
            spacing=Radar.spacing,
            elevation_width=self.elevation_width * rng.uniform(0.7, 1.6),
            antenna_errors=tuple(errors.tolist()),
            reflection=self.reflection.varied(rng),
        )

    def observe(
        self,
        poses: Array,
        period_s: float,
        rng: np.random.Generator,
        surroundings: Surroundings | None = None,
        velocities: Array | None = None,
    ) -> list[Array]:
        """Joints (frames, 17, 3) or (people, frames, 17, 3) -> a cloud (points, 5) for each frame.

        Poses are `period_s` apart, and someone is absent wherever their joints are NaN. Give the
        joints' `velocities` if they are known better than from one pose to the next.
        """
        people = np.array(poses, np.float32, ndmin=4)
        if velocities is None:
            # Backward differences: a frame's Doppler must not tell of the next pose.
            velocities = np.diff(people, axis=1, prepend=people[:, :1]) / period_s
        velocities = np.nan_to_num(np.array(velocities, np.float32, ndmin=4))
        surroundings = surroundings or Surroundings()
        noise = np.float32(self.noise) * unit_noise(self.chain, rng)
        backdrop = np.zeros_like(noise)
        if not self.chain.remove_clutter:
            still = surroundings.still_echoes(rng)
            signals, _ = self._received(still, rng)
            add_echoes(backdrop, self.chain, still.range_m[0], still.speed_m_s[0], signals[0])
        noise = np.concatenate([noise, noise])
        fading_db = self.reflection.fading_db(len(people), people.shape[1], period_s, rng)
        clouds = []
        for start in range(0, people.shape[1], FRAMES_AT_ONCE):
            now = np.s_[:, start : start + FRAMES_AT_ONCE]
            scatterers = self.reflection.scatterers(
                people[now], velocities[now], fading_db[now], rng
            )
            echoes = surroundings.echoes(scatterers, -self.height_m, rng)
            clouds += self._detect(echoes, backdrop, noise, rng)
        lost = rng.random(len(clouds)) < self.empty_chance
        levelling = tilt_matrix(self.tilt_deg)
        for cloud in clouds:
            cloud[:, 4] = np.ceil(cloud[:, 4])
        return [
            turned(cloud[: 0 if gone else self.points], levelling)
            for cloud, gone in zip(clouds, lost, strict=True)
        ]

    def _detect(
        self, echoes: Echoes, backdrop: ComplexArray, noise: ComplexArray, rng: np.random.Generator
    ) -> list[Array]:
        signals, amplitude = self._received(echoes, rng)
        frames, bins = len(signals), self.chain.range_bins
        # Drawing new noise would take longer than all the rest, so one draw is shifted in range.
        shifts = rng.integers(bins, size=frames)
        at_once = max(1, CELLS_AT_ONCE // (bins * self.chain.doppler_bins))
        clouds = []
        for batch in np.split(np.arange(frames), range(at_once, frames, at_once)):
            spectra = np.empty((len(batch), *backdrop.shape), np.complex64)
            for spectrum, frame in zip(spectra, batch, strict=True):
                np.add(backdrop, noise[shifts[frame] :][:bins], out=spectrum)
                loud = frame, amplitude[frame] > FAINTEST_ECHO * self.noise
                ranges, speeds = echoes.range_m[loud], echoes.speed_m_s[loud]
                add_echoes(spectrum, self.chain, ranges, speeds, signals[loud])
            clouds += self.chain.points(spectra)
        return clouds

    def _received(self, echoes: Echoes, rng: np.random.Generator) -> tuple[ComplexArray, Array]:
        """Each echo at each antenna (frames, echoes, antennas), and its amplitude."""
        antennas, tilting = self.chain.antennas, tilt_matrix(self.tilt_deg).T.astype(np.float32)
        outward, homeward = echoes.outward @ tilting, echoes.homeward @ tilting
        amplitude = echoes.amplitude * self._pattern(outward) * self._pattern(homeward)
        amplitude *= self.noise * 10 ** (self.gain_db / 20)
        sending = np.repeat(antennas.transmitters, len(antennas.receivers), 0).astype(np.float32)
        hearing = np.array(antennas.offsets, np.float32) - sending
        # A body moves many wavelengths between frames, so each echo starts at a random phase.
        half_turns = 2 * rng.random((*amplitude.shape, 1), np.float32)
        delay = outward[..., ::2] @ sending.T + homeward[..., ::2] @ hearing.T
        phase = np.pi * (half_turns + self.spacing * delay)
        phase += self.chain.transmitter_phases(echoes.speed_m_s)
        signals = np.empty(phase.shape, np.complex64)
        signals.real, signals.imag = np.cos(phase), np.sin(phase)
        gains = np.divide(self.antenna_errors or 1, antennas.corrections).astype(np.complex64)
        return signals * gains * amplitude[..., None], amplitude

    def _pattern(self, direction: Array) -> Array:
        right, forward, up = np.moveaxis(direction, -1, 0)
        lobe = np.exp(-((right / self.azimuth_width) ** 2) - (up / self.elevation_width) ** 2)
        return (lobe + 10 ** (self.sidelobes_db / 20)) * (forward > 0)
