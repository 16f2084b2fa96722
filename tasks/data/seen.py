"""Whose recordings a model has seen, so that only what it has not is ever scored as new."""

from collections.abc import Iterable, Sequence
from typing import Literal

import pandas as pd

from mmpred_models.errors import InputError
from mmpred_models.spec import DataSpec, Seen
from tasks.data.splits import left_out_mark

FINE_TUNED = "fine-tuned from a model of "
SAME_RECORDINGS = {"mmfi_filtered": "mmfi"}
Group = Literal["subject", "action"]


def seen_in(dataset: str, segments: pd.DataFrame) -> Seen:
    """What learning from their training and validation splits sees. Windows serve as well."""
    used = segments[segments["split"].isin(["train", "validation"])]

    def names(group: Group) -> list[str | None]:
        return [*sorted(used[group].dropna().unique()), *[None] * bool(used[group].isna().any())]

    return Seen(dataset=dataset, subjects=names("subject"), actions=names("action"))


def seen_by(spec: DataSpec) -> list[Seen]:
    """A model without a record saw all of each dataset in its marks, but for who was left out."""
    if spec.source.seen:
        return spec.source.seen
    seen, suffix = [], left_out_mark("")
    for generation in " and ".join([spec.dataset, *spec.marks]).split(f" and {FINE_TUNED}"):
        dataset, *marks = generation.split(" and ")
        without = [mark.removesuffix(suffix) for mark in marks if mark.endswith(suffix)]
        seen.append(Seen(dataset=dataset, subjects=[None], actions=[None], without=without))
    return seen


def has_seen(seen: Iterable[Seen], dataset: str, group: Group, name: str) -> bool | None:
    """Whether that subject or action of the dataset is in `seen`. None if it may be."""
    found: bool | None = False
    for each in seen:
        if SAME_RECORDINGS.get(each.dataset, each.dataset) == SAME_RECORDINGS.get(dataset, dataset):
            names, without = (
                (each.actions, []) if group == "action" else (each.subjects, each.without)
            )
            if name in names:
                return True
            if None in names and name not in without:
                found = None
    return found


def left_out_groups(subject: str | None, actions: Iterable[str]) -> list[tuple[Group, str]]:
    left_out: list[tuple[Group, str]] = [("subject", subject)] if subject else []
    return left_out + [("action", action) for action in actions]


def check_unseen(
    seen: Sequence[Seen], who: str, dataset: str, subject: str | None, actions: Iterable[str]
) -> None:
    """Refuses to leave out a subject or actions that `who`, a model or any fit, may have seen."""
    for group, name in left_out_groups(subject, actions):
        if (found := has_seen(seen, dataset, group, name)) is not False:
            saw = "saw" if found else "has no full record of what it saw, and may have seen"
            raise InputError(
                f"{name} is left out, to be scored as new, but {who} {saw} the {group} {name} of "
                f"{dataset}. Start from one that was made with {name} left out too."
            )
