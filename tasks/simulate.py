"""Stage: the library that `pretrain` learns from, of motion capture before simulated radars."""

from tasks.runtime.stage import Stage, run_stage


def simulate(stage: Stage) -> None:
    stage.output().mkdir()
    if not stage.settings:
        (stage.output() / "unused").write_text("null")  # DVC warns of an empty folder.
        stage.log("Not used by this variant")
        return
    # Most runs do not pretrain, and need not wait for PyTorch here.
    from tasks.pretraining.library import write_library

    write_library(stage)


if __name__ == "__main__":
    run_stage(simulate)
