"""Options that several of the `mmpred` commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mmpred_radar.captures.example import find_capture

PREFECT_PORT, MLFLOW_PORT = 4200, 5000


def built_in(folder: str) -> str:
    paths = (Path(__file__).parents[1] / folder).glob("*.yaml")
    return ", ".join(sorted(path.stem for path in paths))


Dataset = Annotated[str | None, Option(metavar="NAME", help="In place of the one in params.yaml.")]
Raw = Annotated[str | None, Option(metavar="PATH", help="The download, if not in data/raw/.")]
Presets = Annotated[
    list[str] | None,
    Option(
        "--preset",
        metavar="NAME",
        help=f"{built_in('tasks/settings/presets')}, a project's own, or a YAML file. Repeatable.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", "-S", metavar="KEY=VALUE", help="Override a setting. Repeatable."),
]
Name = Annotated[str | None, Option("--name", metavar="NAME", help="The folder under runs/.")]

Model = Annotated[Path, Argument(help="A model folder such as data/model, or `general`.")]
Capture = Annotated[
    Path,
    Argument(callback=find_capture, help="A capture file, a folder of its pieces, or example."),
]
Source = Annotated[
    Path, Argument(callback=find_capture, help="A radar's data port, or a capture to replay.")
]
Samples = Annotated[int, Option(min=1, help="Futures in each forecast.")]
Seed = Annotated[int, Option(min=0)]
Rate = Annotated[float | None, Option(metavar="HZ", help="The radar's frame rate.")]
Cfg = Annotated[Path | None, Option(exists=True, dir_okay=False, help="The radar's .cfg file.")]
Height = Annotated[float | None, Option(metavar="M", help="The radar's height above the floor.")]
Tilt = Annotated[float | None, Option(metavar="DEGREES", help="The radar's downward tilt.")]
Axes = Annotated[
    str | None,
    Option(help="The stored axes that point right, forward and up, as in --axes=-y,x,z."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="A table's column, as in doppler=vr. Repeatable."),
]
DopplerStep = Annotated[
    float | None, Option(metavar="M/S", help="The size of a bin, where Doppler is given in bins.")
]
Topic = Annotated[str | None, Option(help="Which topic of a ROS bag to read.")]
Allow = Annotated[
    list[str] | None,
    Option(metavar="REFUSAL", help="Override the refusal of this name. Repeatable."),
]
