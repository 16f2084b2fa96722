"""A trained model on a user's own radar: captures, live ports and ONNX."""
