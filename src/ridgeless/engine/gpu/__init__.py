"""The GPU back end: Triton kernels on PyTorch tensors, in float64."""
