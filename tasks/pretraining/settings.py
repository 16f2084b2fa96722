"""The settings under `pretraining`, but for each network's recipe."""

from dataclasses import dataclass
from typing import Annotated

from mmpred_models.settings.annotations import (
    Between,
    Share,
)
from mmpred_radar.simulator.fitted import Fit, all_fits
from tasks.data.seen import has_seen, left_out_groups

MOTION = "mocap"
"""The dataset whose files are the motion capture."""
WindowCount = Annotated[int, Between(1, 10**7)]


@dataclass(frozen=True, kw_only=True)
class LibrarySettings:
    scenes: Annotated[int, Between(10, 100_000)] = 7000
    """Of 8 s each."""
    fitted_share: Share = 0.5
    """Of the scenes, those before a radar like MARS's. Each of the others gets a random one."""


def unseen_fit(dataset: str, subject: str | None, actions: list[str]) -> Fit:
    """The first of the simulator's fits that saw nothing that is left out."""
    left_out, refusals = left_out_groups(subject, actions), []
    for name, fit in all_fits().items():
        seen = [fit.seen] if fit.seen else []
        saw = [
            each for group, each in left_out if has_seen(seen, dataset, group, each) is not False
        ]
        if saw:
            refusals.append(f"the {name} saw {' and '.join(saw)}")
        else:
            return fit
    raise ValueError(
        "every fit of the simulator saw something that is left out, so it would not be new: "
        f"{'; '.join(refusals)}. Leave out less at once."
    )
