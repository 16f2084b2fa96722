"""Tracking, places, zones and speed, on real recordings.

python -m benchmarks.room MODEL DATA [--tuning] [--only NAME...]
"""

import argparse
from pathlib import Path

from benchmarks.room import exercises, people, places, speed, walkers, zones
from benchmarks.room.recordings import Recordings
from mmpred_models import Forecaster

MEASURES = {
    "lone": people.lone,
    "overlays": people.overlays,
    "untracked": people.untracked,
    "crossings": people.crossings,
    "ti": people.against_ti,
    "mars": places.on_mars,
    "paths": walkers.paths,
    "routes": walkers.routes,
    "gait": walkers.gait,
    "zones": zones.warnings,
    "exercises": exercises.on_radhar,
    "sitting": exercises.sit_and_stand,
    "familiar": places.familiarity,
    "speed": speed.frame_times,
    "memory": speed.memory,
}


def markdown(rows: people.Rows) -> str:
    header, *body = rows
    lines = (header, ["---"] * len(header), *body)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="with MARS-main.zip, rooms.zip and captures/")
    parser.add_argument("--tuning", action="store_true", help="use the data that may be tuned on")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    arguments = parser.parse_args()
    forecaster = Forecaster.load(arguments.model)
    data = Recordings(arguments.data, arguments.tuning, forecaster.spec.sensor)
    with data.scratch:
        for name in arguments.only:
            print(markdown(MEASURES[name](forecaster, data)), flush=True)


if __name__ == "__main__":
    main()
