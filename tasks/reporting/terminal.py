"""A finished run, as shown in the terminal."""

import json
import os
from pathlib import Path
from textwrap import wrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tasks.reporting.labels import METRICS, SPLIT_NAMES, formatted, scored_splits

SPLIT_WIDTH = len("validation")


def metrics_rows(workspace: Path) -> list[list[str]]:
    """The header, then a row per metric."""
    metrics = json.loads((workspace / "metrics.json").read_bytes())
    splits = scored_splits(metrics)
    return [
        [
            f"{metrics['dataset']}; best of {metrics['samples']}",
            *map(SPLIT_NAMES.__getitem__, splits),
        ],
        *(
            [label.full, *(formatted(key, metrics[s][key]) for s in splits)]
            for key, label in METRICS.items()
            if key in metrics[splits[0]]
        ),
    ]


def print_table(rows: list[list[str]]) -> None:
    """The first row is the header. A narrow terminal wraps lines, but no figure is cut short."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, heading in enumerate(rows[0]):
        table.add_column(Text(heading), justify="right" if index else "left")
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    Console(width=250).print(table)


def print_result(workspace: Path) -> None:
    (data, *splits), *rows = metrics_rows(workspace)
    print_table([[data, *("\n".join(wrap(split, SPLIT_WIDTH)) for split in splits)], *rows])
    print(f"Model:  {os.path.relpath(workspace / 'data/model')}")
    print(f"Report: {os.path.relpath(workspace / 'report.html')}")
