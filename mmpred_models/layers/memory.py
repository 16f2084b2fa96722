"""Keeps large temporary tensors cheap on a CPU."""

import numpy as np

REUSED_BYTES = 31 * 2**20


def reuse_freed_memory() -> None:
    """glibc hands freed memory back, and each batch then takes a third longer, on fresh pages.

    It stops doing so for blocks up to the largest that it has seen freed, below 32 MiB. That
    lasts for the whole process, so only mmpred's own commands and stages call this.
    """
    np.empty(REUSED_BYTES, np.uint8)
