"""The fastest public method, in plain NumPy: forecasts and coefficient norms, no statistics.

Each window's Gram matrix grows with the model size, and one batched eigendecomposition per
window serves every size and ridge value.
"""

import numpy as np


def one_draw(x, y, weights, window, sizes, ridge, gamma=2.0, rescale=True):
    """Row t of x is known before y[t]. Returns two arrays (rows - window, sizes, ridge)."""
    angle = gamma * x @ weights.T
    features = np.empty((len(x), 2 * len(weights)))
    np.sin(angle, out=features[:, 0::2])
    np.cos(angle, out=features[:, 1::2])
    edges = list(zip([0, *sizes], sizes, strict=False))
    gram = np.empty((len(sizes), window + 1, window + 1))
    forecast = np.empty((len(y) - window, len(sizes), len(ridge)))
    norm = np.empty_like(forecast)
    for t in range(window, len(y)):
        rows = features[t - window : t + 1]
        if rescale:
            centred = rows[:-1] - rows[:-1].mean(axis=0)
            rows = rows * np.sqrt((window - 1) / np.einsum("tp,tp->p", centred, centred))
        for k, (start, stop) in enumerate(edges):
            np.matmul(rows[:, start:stop], rows[:, start:stop].T, out=gram[k])
        np.cumsum(gram, axis=0, out=gram)
        values, vectors = np.linalg.eigh(gram[:, :-1, :-1])
        dual = (y[t - window : t] @ vectors)[:, :, None] / (values[:, :, None] + ridge * window)
        forecast[t - window] = (gram[:, -1:, :-1] @ vectors @ dual)[:, 0]
        norm[t - window] = (values[:, None, :] @ dual**2)[:, 0]
    return forecast, norm
