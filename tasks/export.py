"""Stage: gather the trained parts into one model folder that is complete by itself."""

import json
from pathlib import Path

from mmpred_models.core.storage import read_description, read_weights, write_network
from mmpred_models.model import FORMAT, PARTS, Model
from tasks.runtime.stage import Stage, run_stage


def export(stage: Stage) -> None:
    description = {
        "format": FORMAT,
        "spec": json.loads(Path("data/windows/spec.json").read_bytes()),
        "sampling": stage.setting("sampling"),
        **{name: read_description(Path("data", name)) for name in PARTS},
    }
    model = Model(description)
    for name, part in model.parts().items():
        read_weights(Path("data", name), part)
    write_network(stage.output(), description, model)


if __name__ == "__main__":
    run_stage(export)
