"""The `mmpred` commands for a user's own radar. They need no project."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from flows import options

if TYPE_CHECKING:
    from mmpred_radar.captures.capture import Hints

app = Typer()

Zones = Annotated[
    list[str] | None,
    Option(
        "--zone",
        metavar="NAME=X0,X1,Y0,Y1[,Z0,Z1]",
        help="A box, in metres from the radar: say who may enter it. Repeatable.",
    ),
]
Baud = Annotated[int | None, Option(min=1, help="By default the .cfg's, or 921600.")]
CommandPort = Annotated[
    str | None, Option(metavar="PORT", help="Start the radar by sending --cfg to this port.")
]


def hints(columns: list[str] | None, **others: Any) -> "Hints":
    from mmpred_radar.captures.capture import Hints

    mapped = {
        role.strip(): name for role, _, name in (text.partition("=") for text in columns or [])
    }
    return Hints(mapped, **others)


@app.command()
def inspect(
    capture: options.Capture,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    save: Annotated[Path | None, Option(metavar="POINTS.parquet", help="Save the points.")] = None,
    rate: options.Rate = None,
    cfg: options.Cfg = None,
    axes: options.Axes = None,
    columns: options.Columns = None,
    doppler_step: options.DopplerStep = None,
    topic: options.Topic = None,
) -> None:
    """Say what a radar capture holds."""
    from mmpred_radar.commands import inspection

    given = hints(columns, rate_hz=rate, cfg=cfg, axes=axes, doppler_step=doppler_step, topic=topic)
    inspection.inspect(capture, given, as_json, save)


@app.command()
def predict(
    model: options.Model,
    capture: options.Capture,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="By default, CAPTURE's name + .forecasts.parquet."),
    ] = None,
    animate: Annotated[Path | None, Option(metavar="FILE", help="A .html or .gif file.")] = None,
    every: Annotated[
        float, Option(min=0, metavar="S", help="Forecast only this often. All frames are tracked.")
    ] = 0.0,
    likeliest: Annotated[
        int | None, Option(min=1, metavar="N", help="Write only this many futures of each.")
    ] = None,
    zones: Zones = None,
    samples: options.Samples = 10,
    seed: options.Seed = 0,
    rate: options.Rate = None,
    cfg: options.Cfg = None,
    height: options.Height = None,
    tilt: options.Tilt = None,
    axes: options.Axes = None,
    columns: options.Columns = None,
    doppler_step: options.DopplerStep = None,
    topic: options.Topic = None,
    allow: options.Allow = None,
) -> None:
    """Forecast for everyone in view, at every moment of a capture."""
    from mmpred_radar.commands import prediction
    from mmpred_radar.commands.watch import Watch

    mounting = {"height_m": height, "tilt_deg": tilt}
    given = hints(
        columns,
        rate_hz=rate,
        cfg=cfg,
        axes=axes,
        doppler_step=doppler_step,
        topic=topic,
        **mounting,
    )
    output = output or Path(f"{capture.resolve().stem}.forecasts.parquet")
    watch = Watch.load(model, zones or [], allow or [], samples, seed)
    prediction.predict(
        watch, capture, given, output, animate, prediction.Thinning(every, likeliest)
    )


@app.command()
def live(
    model: options.Model,
    source: options.Source,
    view: Annotated[bool, Option("--view", help="Serve a 3D view on 127.0.0.1.")] = False,
    port: Annotated[int, Option(help="The view's port.")] = 8765,
    zones: Zones = None,
    record: Annotated[
        Path | None, Option(metavar="FILE.dat", help="Also save the port's stream.")
    ] = None,
    baud: Baud = None,
    command_port: CommandPort = None,
    speed: Annotated[float, Option(min=0.01, help="How much faster to replay a capture.")] = 1.0,
    samples: options.Samples = 10,
    seed: options.Seed = 0,
    rate: options.Rate = None,
    cfg: options.Cfg = None,
    height: options.Height = None,
    tilt: options.Tilt = None,
    axes: options.Axes = None,
    columns: options.Columns = None,
    doppler_step: options.DopplerStep = None,
    topic: options.Topic = None,
    allow: options.Allow = None,
) -> None:
    """Forecast as frames arrive, and write JSON lines."""
    from mmpred_radar.commands.live import Feed, live
    from mmpred_radar.commands.watch import Watch

    mounting = {"height_m": height, "tilt_deg": tilt}
    given = hints(
        columns,
        rate_hz=rate,
        cfg=cfg,
        axes=axes,
        doppler_step=doppler_step,
        topic=topic,
        **mounting,
    )
    watch = Watch.load(model, zones or [], allow or [], samples, seed)
    live(watch, Feed(source, given, baud, command_port, speed, record), port if view else None)


@app.command()
def record(
    port: Annotated[Path, Argument(help="A radar's data port.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.dat")],
    seconds: Annotated[
        float | None, Option(min=0, help="Stop after this long. By default, at Ctrl-C.")
    ] = None,
    cfg: options.Cfg = None,
    baud: Baud = None,
    command_port: CommandPort = None,
) -> None:
    """Save a board's stream, with its .cfg and each frame's time."""
    from mmpred_radar.commands.record import record

    record(port, output, cfg, baud, command_port, seconds)


@app.command()
def export(
    model: options.Model,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx")],
    samples: options.Samples = 10,
    points: Annotated[int | None, Option(help="Rows in each input frame. By default 256.")] = None,
    places: Annotated[
        bool, Option("--places", help="Also output position, path, path_radius and familiar.")
    ] = False,
) -> None:
    """Write a model as one ONNX file."""
    from mmpred_radar.commands.onnx_export import export_onnx

    export_onnx(model, output, samples, points, places)


@app.command()
def trace(model: options.Model) -> None:
    """Renew a model's saved graphs, with which it starts sooner."""
    from mmpred_models.graphs.making import save_graphs
    from mmpred_models.saving.folder import find_model

    print(save_graphs(find_model(model)))
