"""Typical poses or motions, for a model to keep. None of them is anybody's recorded one."""

import torch
from torch import Tensor

FEWEST_MEMBERS = 10
"""Behind each mean. Fewer would come close to storing someone's pose."""
ROUNDS = 10
ROWS_AT_ONCE = 4096


def typical(rows: Tensor, count: int) -> Tensor:
    """(count, width): the means of k-means clusters, repeated where the rows are too few."""
    distinct = rows.unique(dim=0)
    clusters = max(1, min(count, len(distinct) // FEWEST_MEMBERS))
    order = torch.randperm(len(distinct), generator=torch.Generator().manual_seed(0))
    centres = distinct[order[:clusters]]
    for _ in range(ROUNDS):
        parts = distinct.split(ROWS_AT_ONCE)
        nearest = torch.cat([torch.cdist(part, centres).argmin(1) for part in parts])
        sizes = nearest.bincount(minlength=clusters)
        sums = torch.zeros_like(centres).index_add_(0, nearest, distinct)
        centres = torch.where(sizes[:, None] > 0, sums / sizes[:, None], centres)
    small = sizes < FEWEST_MEMBERS
    gaps = torch.cdist(centres[small], distinct)
    neighbours = gaps.topk(min(FEWEST_MEMBERS, len(distinct)), largest=False).indices
    centres[small] = distinct[neighbours].mean(1)
    return centres[torch.arange(count) % clusters]
