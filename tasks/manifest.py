"""Stage: check the settings, then list the raw files that the dataset's reader needs, by content."""

import json
from pathlib import Path

from tasks.data.raw import listing
from tasks.data.recordings import open_dataset
from tasks.runtime.stage import Stage, run_stage
from tasks.runtime.workspace import read_yaml
from tasks.validation import validate


def manifest(stage: Stage) -> None:
    params = read_yaml(Path("params.yaml"))
    validate(params)
    dataset = params["dataset"]
    _, files = open_dataset(dataset, params["datasets"][dataset])
    stage.output().write_text(json.dumps({"dataset": dataset, "files": listing(files)}, indent=0))


if __name__ == "__main__":
    run_stage(manifest)
