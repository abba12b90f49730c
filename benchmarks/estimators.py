"""RandomFeatureRidge against RBFSampler with RidgeCV: the same size, penalties and threads."""

import os
import time

import numpy as np
import sklearn
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

import ridgeless as rl

SHAPES = ((120, 12_000), (400, 12_000), (1000, 12_000), (20_000, 500), (6000, 1000))
INPUTS, GAMMA, TEST_ROWS, REPEATS = 15, 0.3, 1000, 3


def sample(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, INPUTS))
    return x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2 + rng.normal(size=rows) / 2


def measure(model: sklearn.base.BaseEstimator, rows: int) -> tuple[float, float, float]:
    """The best seconds to fit, the best to fit and then forecast new rows, and their R2."""
    training, test, times = sample(rows, 0), sample(TEST_ROWS, 1), []
    for _ in range(REPEATS):
        start = time.perf_counter()
        model.fit(*training)
        fitted = time.perf_counter()
        score = model.score(*test)
        times.append((fitted - start, time.perf_counter() - start))
    return *np.min(times, axis=0), score


def main() -> None:
    print(f"Ours / scikit-learn {sklearn.__version__}, {os.cpu_count()} cores. Target: 2x")
    print(f"{'rows':>6}{'features':>10}{'fit, s':>22}{'fit and predict, s':>24}{'test R2':>16}")
    for rows, size in SHAPES:
        model = rl.RandomFeatureRidge(size, gamma=GAMMA)
        sampler = RBFSampler(gamma=GAMMA**2 / 2, n_components=size, random_state=0)
        ours = measure(model, rows)
        peer = measure(make_pipeline(sampler, RidgeCV(np.array(model.ridge) * rows)), rows)
        fit, both = (f"{ours[k]:.3f} / {peer[k]:.3f} {peer[k] / ours[k]:4.1f}x" for k in (0, 1))
        print(f"{rows:6,}{size:10,}{fit:>22}{both:>24}{ours[2]:8.3f} / {peer[2]:.3f}")


if __name__ == "__main__":
    main()
