"""Attention and transformer layers. Tokens are (..., tokens, width)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmpred_models.settings.annotations import Dropout, Size

FEW_TOKENS, NARROW = 64, 256
"""Up to this many, plain products beat the fused attention kernel on a CPU, by up to four times.
In a forecast, they do so only up to this width."""


def sinusoid(position: Tensor, width: int) -> Tensor:
    """Sines and cosines of `position` (...), as (..., width)."""
    half = (width + 1) // 2
    frequency = torch.exp(-math.log(10_000) / half * torch.arange(half, device=position.device))
    angle = position[..., None] * frequency
    return torch.cat([angle.cos(), angle.sin()], -1)[..., :width]


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts silent, so that its residual branch starts as the identity."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def drop(values: Tensor, share: float, training: bool) -> Tensor:
    """Saves a call where it would do nothing. A forecast is short enough for calls to count."""
    return F.dropout(values, share) if training and share else values


class Attention(nn.Module):
    """Multi-head self-attention with no output projection: (..., n, width) -> (..., n, inner)."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        if inner % heads:
            raise ValueError(
                f"heads is {heads}, which does not divide the attention's width {inner}"
            )
        self.heads, self.head_width, self.dropout = heads, inner // heads, dropout
        self.qkv = nn.Linear(width, 3 * inner, bias=False)

    def _project(self, tokens: Tensor) -> tuple[Tensor, ...]:
        """Queries, keys and values, each (batch, heads, n, head width)."""
        qkv = self.qkv(tokens).view(-1, tokens.shape[-2], 3, self.heads, self.head_width)
        return qkv.permute(2, 0, 3, 1, 4).unbind()

    def scores(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return (query @ key.mT).mul_(self.head_width**-0.5).softmax(-1)

    def mix(self, query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
        narrow = self.training or self.heads * self.head_width <= NARROW
        if visible is None and query.is_cpu and query.shape[-2] <= FEW_TOKENS and narrow:
            return drop(self.scores(query, key, value), self.dropout, self.training) @ value
        mask = None if visible is None else visible[:, None, None]
        return F.scaled_dot_product_attention(query, key, value, mask, self.dropout * self.training)

    def forward(self, tokens: Tensor, visible: Tensor | None = None) -> Tensor:
        """`visible` (batch, n) marks the tokens that may be attended to."""
        query, key, value = self._project(tokens)
        mixed = self.mix(query, key, value, visible)
        return mixed.transpose(1, 2).reshape(*tokens.shape[:-1], -1)

    def weights(self, tokens: Tensor) -> Tensor:
        """How much each token (row) attends to each other: (batch, heads, n, n)."""
        return self.scores(*self._project(tokens))


class ResidualAttention(nn.Module):
    """tokens + projection(attention(norm(tokens)))."""

    def __init__(
        self,
        width: int,
        heads: int,
        inner: int,
        dropout: float,
        attention: type[Attention] = Attention,
    ) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = attention(width, heads, inner, dropout)
        self.project = nn.Linear(inner, width)
        self.dropout = dropout

    def forward(self, tokens: Tensor, visible: Tensor | None = None) -> Tensor:
        mixed = self.project(self.attention(self.norm(tokens), visible))
        return tokens + drop(mixed, self.dropout, self.training)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        self.dropout = dropout

    def forward(self, tokens: Tensor) -> Tensor:
        return self.contract(drop(F.gelu(self.expand(tokens)), self.dropout, self.training))


class Transformer(nn.Module):
    """Pre-norm layers of attention and feed-forward, then a final norm."""

    def __init__(
        self,
        width: int,
        attention: type[Attention] = Attention,
        *,
        layers: Size = 2,
        heads: Size = 4,
        head_width: Size = 24,
        hidden: Size = 192,
        dropout: Dropout = 0.0,
    ) -> None:
        super().__init__()
        self.attend = nn.ModuleList(
            ResidualAttention(width, heads, heads * head_width, dropout, attention)
            for _ in range(layers)
        )
        self.feed = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), FeedForward(width, hidden, dropout))
            for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, visible: Tensor | None = None) -> Tensor:
        for attend, feed in zip(self.attend, self.feed, strict=True):
            tokens = attend(tokens, visible)
            tokens = tokens + feed(tokens)
        return self.norm(tokens)
