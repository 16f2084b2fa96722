"""Faster float32 inference on AVX-512 CPUs.

PyTorch multiplies float32 matrices with MKL, which leaves AVX-512 unused on AMD. oneDNN, which
PyTorch also carries, uses it, and can keep each weight in the layout that its kernel reads.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WORTHWHILE_PRODUCTS = 2_000_000
"""For fewer multiplications than this, oneDNN's cost per call outweighs its speed."""
LARGE_WEIGHTS = 250_000
"""These come from memory, not from a cache, and oneDNN reads them twice as fast."""


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.operands = linear.weight, linear.bias
        large = linear.weight.numel() >= LARGE_WEIGHTS
        self.worthwhile_inputs = 1 if large else WORTHWHILE_PRODUCTS // linear.out_features
        self.packed: Tensor | None = None

    # A forecast makes over a hundred of these calls, so they skip Module's hooks and look-ups.
    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.numel() < self.worthwhile_inputs:
            return F.linear(inputs, *self.operands)
        if self.packed is None:
            self.packed = torch.ops.mkldnn._reorder_linear_weight(self.weight)
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def _packing_works() -> bool:
    """Its two calls are private, so another version of PyTorch may lack or change them."""
    weight = torch.arange(6.0).view(2, 3)
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight)
        product = torch.ops.mkldnn._linear_pointwise(weight, packed, None, "none", [], "")
        return torch.equal(product, weight @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False


def pack_linears(network: nn.Module, device: torch.device) -> None:
    """In place. Afterwards the network can be run, but not trained, moved or exported."""
    suitable = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if suitable and _packing_works():
        for parent in list(network.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear):
                    setattr(parent, name, PackedLinear(child))
