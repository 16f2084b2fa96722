"""Motion capture's joints, moved to where a dataset's labels would put them.

No two systems agree on where a hip or a neck is. A network that met both conventions would have to
tell real clouds from simulated ones, which is just what it must not learn.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from mmpred_models.body.poses import bone_vectors, from_bones, leftwards
from mmpred_models.body.skeleton import HUMAN36M

MEASURED_POSES = 20_000
UPRIGHT_SHARE = 0.15
"""Of the poses, those with the straightest legs and back. All people stand much alike."""
NAMES = HUMAN36M.joints[1:]
STANDING = [name.endswith(("knee", "ankle", "spine")) for name in NAMES]
ARMS = [name.endswith(("elbow", "wrist")) for name in NAMES]


def _trunk_axes(poses: Tensor) -> Tensor:
    """(poses, 3, 3): rows that point to the body's left, back and up."""
    left = F.normalize(leftwards(poses, HUMAN36M), dim=-1)
    back = F.normalize(torch.linalg.cross(poses[:, HUMAN36M.joints.index("thorax")], left), dim=-1)
    return torch.stack([left, back, torch.linalg.cross(left, back)], 1)


def _measured(poses: Tensor) -> tuple[Tensor, Tensor]:
    """The mean length of each bone, and the way that it points while someone stands."""
    poses = poses[:: len(poses) // MEASURED_POSES + 1]
    bones = bone_vectors(poses, HUMAN36M)
    straightness = F.normalize(bones, dim=-1)[:, STANDING, 2].abs().mean(1)
    upright = straightness >= straightness.quantile(1 - UPRIGHT_SHARE)
    standing = (bones @ _trunk_axes(poses).mT)[upright]
    return bones.norm(dim=-1).mean(0), F.normalize(standing.median(0).values, dim=-1)


class Convention:
    """Takes poses like `ours` to where `theirs` would be. All are from the pelvis."""

    def __init__(self, ours: Tensor, theirs: Tensor) -> None:
        (our_lengths, our_ways), (their_lengths, their_ways) = _measured(ours), _measured(theirs)
        self.scale = (their_lengths / our_lengths)[:, None]
        self.offsets = their_lengths[:, None] * (their_ways - our_ways)
        self.offsets[ARMS] = 0  # People who stand hold their arms in any way.

    def __call__(self, poses: Tensor) -> Tensor:
        flat = poses.flatten(0, -3)
        bones = self.scale * bone_vectors(flat, HUMAN36M) + self.offsets @ _trunk_axes(flat)
        return from_bones(bones, HUMAN36M).view_as(poses)
