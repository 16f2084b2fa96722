"""What a score means: the data that it is of, and whether the model has met those people."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from mmpred_models.spec import Seen
from tasks.data.seen import has_seen

PROVENANCE = "provenance.json"


@dataclass(frozen=True)
class Provenance:
    dataset: str
    marks: list[str]
    trained_on: str | None = None
    """None if the model was trained on this data's training split."""
    may_have_met: bool = True
    """Whether the model's training data can have been this data."""
    has_training: bool = True
    """Whether the data has a training split."""
    known: list[str] = field(default_factory=list)
    """The people scored whom the model has met."""
    new: list[str] = field(default_factory=list)
    recorded: bool = False
    """Whether `known` and `new` are from the model's own record of whom it saw."""

    def with_people(self, windows: pd.DataFrame, split: str, seen: Sequence[Seen] = ()) -> Self:
        """Where the model's record `seen` cannot tell, the data's training split decides."""
        training = windows["split"] == "train"
        scored = set(windows["subject"][windows["split"] == split].dropna())
        met = {name: has_seen(seen, self.dataset, "subject", name) for name in scored}
        known = {name for name in scored if met[name]}
        if not (recorded := bool(seen and scored) and None not in met.values()):
            known |= scored & set(windows["subject"][training]) if self.may_have_met else set()
        return replace(
            self,
            has_training=bool(training.any()),
            known=sorted(known),
            new=sorted(scored - known),
            recorded=recorded,
        )
