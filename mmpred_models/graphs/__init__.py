"""A model's PyTorch code, traced into graphs that ONNX Runtime runs several times faster."""
