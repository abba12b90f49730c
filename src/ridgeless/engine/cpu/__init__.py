"""The CPU back end: Numba kernels with consecutive windows in the lanes of a SIMD vector."""
