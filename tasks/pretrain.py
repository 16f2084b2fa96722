"""Stage: train every network on the simulated library alone. It reads no real recording."""

from tasks.runtime.stage import Stage, run_stage


def pretrain(stage: Stage) -> None:
    stage.output().mkdir()
    if not stage.settings:
        (stage.output() / "unused").write_text("null")  # DVC warns of an empty folder.
        stage.output(1).write_text('{"seconds": 0, "steps": 0}')
        stage.log("Not used by this variant")
        return
    # Most runs do not pretrain, and need not wait for PyTorch here.
    from tasks.pretraining.steps import run_steps

    run_steps(stage)


if __name__ == "__main__":
    run_stage(pretrain)
