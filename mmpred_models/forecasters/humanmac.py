"""HumanMAC's backbone (Chen et al., 2023): a token per DCT row, holding the whole pose."""

import torch
from torch import Tensor, nn

from mmpred_models.core.layers import zero_linear
from mmpred_models.core.settings import Dropout, Size
from mmpred_models.core.spec import DataSpec, FDMShape
from mmpred_models.motion.dct_diffusion import DiffusionSettings, FusionSettings, MotionDiffusion
from mmpred_models.motion.film import FiLMLayer, u_net
from mmpred_models.motion.fusion import Fusion


class Network(MotionDiffusion):
    def __init__(
        self,
        spec: DataSpec,
        fdm: FDMShape | None,
        *,
        dct_rows: Size,
        width: Size,
        layers: Size,
        heads: Size,
        dropout: Dropout,
        fusion: FusionSettings,
        diffusion: DiffusionSettings,
    ) -> None:
        super().__init__(spec, Fusion(spec, fdm, dct_rows, **fusion), **diffusion)
        if fusion["isolate_joints"]:
            raise ValueError("fusion.isolate_joints needs joint tokens, which HumanMAC lacks")
        coordinates = 3 * (spec.joints - 1)
        self.embed = nn.Linear(coordinates, width)
        self.position = nn.Parameter(0.02 * torch.randn(dct_rows, width))
        self.layers = nn.ModuleList(
            FiLMLayer(width, heads, self.fusion.width, dropout) for _ in range(layers)
        )
        self.head = zero_linear(width, coordinates)

    def predict(self, noisy: Tensor, condition: Tensor) -> Tensor:
        tokens = self.embed(noisy.flatten(3)) + self.position
        return self.head(u_net(list(self.layers), tokens, condition)).view(noisy.shape)
