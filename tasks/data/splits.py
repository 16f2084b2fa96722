"""Choosing what to hold out, beyond what a dataset says."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

import numpy as np
import pandas as pd

from mmpred_models.errors import InputError
from tasks.data.recordings import Split

HELD_OUT_SHARE = 0.15
TRAINED_ON_VALIDATION = "validation trained on"
NEW = ("", "new_", "new_action_", "new_both_")
"""Before a split's name, marks the part of it that shows nothing left out, the left-out person, a
left-out action, or both."""
Unit = TypeVar("Unit", int, str, tuple[int, int])


def hold_out(units: Iterable[Unit], share: float) -> set[Unit]:
    """About `share` of them, the same every time: at least one, but never all."""
    ordered = sorted(set(units))
    count = min(max(1, round(share * len(ordered))), len(ordered) - 1)
    # The legacy generator's sequence is frozen, so an upgrade of NumPy cannot move the split.
    return {ordered[i] for i in np.random.RandomState(0).permutation(len(ordered))[: max(0, count)]}


def named_splits(
    units: set[str], named: dict[Split, list[str] | None], block: str, kind: str
) -> dict[str, Split]:
    """The held-out units' splits. `named` gives glob patterns, or None to hold out a share.

    With too few units some splits stay empty: a lone one is for testing.
    """
    splits: dict[str, Split] = {}
    for split, patterns in named.items():
        for pattern in patterns or []:
            if not (matches := [unit for unit in units if fnmatchcase(unit, pattern)]):
                raise InputError(
                    f"{block}.{split} names {pattern!r}, which is no {kind}. "
                    f"There are: {', '.join(sorted(units)[:20])}"
                )
            if both := [unit for unit in matches if splits.setdefault(unit, split) != split]:
                raise InputError(f"{both[0]} is named for both validation and test")
    for split in (split for split, patterns in named.items() if patterns is None):
        rest = units - set(splits)
        splits |= dict.fromkeys(rest if len(units) == 1 else hold_out(rest, HELD_OUT_SHARE), split)
    return splits


def plain_splits(splits: pd.Series) -> pd.Series:
    """Train, validation or test, whatever is new in them."""
    return splits.str.replace(r"^.*_", "", regex=True)


def left_out_mark(name: str) -> str:
    return f"{name} left out"


def _showing(segments: pd.DataFrame, group: str, name: str, setting: str) -> pd.Series:
    if not (found := segments[group] == name).any():
        names = sorted(segments[group].dropna().unique())
        known = f"There are: {', '.join(names)}" if names else "This dataset names none."
        raise InputError(f"{setting} names {name!r}, which is no {group}. {known}")
    return found


def leave_out(
    segments: pd.DataFrame, subject: str | None, actions: Sequence[str] = ()
) -> pd.DataFrame:
    """`subject` and `actions` leave training and validation, and are scored apart, as new.

    The training recordings of each are dropped, unless it has no others to be tested on.
    """
    theirs = [_showing(segments, "subject", subject, "left_out")] if subject else []
    theirs += [_showing(segments, "action", each, "left_out_actions") for each in actions]
    split = segments["split"].copy()
    for rows in theirs:
        if not (segments["split"][rows] == "test").any():
            split[rows] = "test"
    kind = segments["subject"].isin([subject] if subject else []).astype(int)
    kind += 2 * segments["action"].isin(actions) if actions else 0
    dropped = (kind > 0) & (split == "train")
    return segments.assign(split=kind.map(dict(enumerate(NEW))) + split)[~dropped]


def check_actions_are_known(segments: pd.DataFrame) -> None:
    """Where they are not, one that is to be left out could be trained on."""
    learnt_from = segments["split"].isin(["train", "validation"])
    if len(unknown := segments["recording"][learnt_from & segments["action"].isna()]):
        raise InputError(
            f"left_out_actions cannot be kept out of training: the action in {unknown.iloc[0]} "
            "is unknown. Use only recordings whose actions are known."
        )
