"""The theory's limits against their speed targets."""

import timeit
from functools import partial

import numpy as np

from ridgeless.theory import limits

EIGENVALUES = np.arange(1.0, 1001)
CASES = (
    ("identity", None, 1000, 0.3),
    ("1,000 even eigenvalues", EIGENVALUES / 500, 100, 1.0),
    ("1,000 eigenvalues over 9 decades", EIGENVALUES**-3, 100, 1.0),
)


def main() -> None:
    print(f"{'covariance':<34}{'points':>10}{'seconds':>9}{'target':>8}")
    for name, spectrum, side, target in CASES:
        c, ridge = np.linspace(0.1, 10, side), [0, *np.logspace(-9, 3, side - 1)]
        seconds = min(timeit.repeat(partial(limits, c, ridge=ridge, spectrum=spectrum), number=1))
        print(f"{name:<34}{side**2:>10,}{seconds:9.3f}{target:8.1f}")


if __name__ == "__main__":
    main()
