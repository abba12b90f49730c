"""The cross section on PyTorch tensors: on a card, or else in the host's memory."""

import numpy as np
import pytest
import stock_oracle as oracle

import ridgeless as rl
from ridgeless.engine.cross_section import features, run

pytest.importorskip("torch")
pytest.importorskip("triton")

PANEL = oracle.planted(20, 40, 3, premium=0.02, ragged=True)


@pytest.mark.parametrize(
    ("method", "rerank", "precision", "ridge"),
    [
        ("sdf", "none", "float32", [1e-3, 1]),
        ("sdf", "rank", "float64", [0, 1]),
        ("sdf", None, "float64", [1e-3, 1]),
        ("pooled", "demean", "float32", [1e-3, 1]),
        ("pooled", "rank", "float64", [1e-3, 1]),
        ("pooled", None, "float64", [0.5, 1]),
    ],
)
def test_tensors_give_the_cpus_results(method, rerank, precision, ridge, monkeypatch):
    monkeypatch.setitem(features._BLOCK_VALUES, "cuda", 1)
    monkeypatch.setitem(run._FEATURES_PER_TASK, "cuda", 48)
    job = {"method": method, "rerank": rerank, "precision": precision, "ridge": ridge}
    job |= {"window": 6, "sizes": [4, 75], "draws": 1}
    found, expected = (rl.cross_section(PANEL, device=name, **job) for name in ("cuda", "cpu"))
    tolerance = 1e-4 if precision == "float32" else 1e-8
    assert found.provenance.device == "cuda"
    for name in ("metrics", "history"):
        for key, values in getattr(expected, name).items():
            np.testing.assert_allclose(getattr(found, name)[key], values, tolerance, tolerance)
    scores = found.next_weights["score"].sort_index(), expected.next_weights["score"].sort_index()
    np.testing.assert_allclose(*scores, atol=tolerance)


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_tf32_is_off_while_features_are_made_and_restored_after(method, monkeypatch):
    products = pytest.importorskip("torch").backends.cuda.matmul
    seen, filler = set(), features._gpu_filler

    def watched(*arguments):
        seen.add(products.fp32_precision)
        return filler(*arguments)

    monkeypatch.setattr(features, "_gpu_filler", watched)
    usual, products.fp32_precision = products.fp32_precision, "tf32"
    try:
        job = {"method": method, "features": "fourier", "window": 16, "sizes": 4, "ridge": 1}
        rl.cross_section(PANEL, device="cuda", draws=1, **job)
        assert (seen, products.fp32_precision) == ({"ieee"}, "tf32")
    finally:
        products.fp32_precision = usual


def test_tensors_find_the_cpus_pairs_among_many_characteristics():
    panel = oracle.planted(24, 150, 22, premium=0.05)
    job = {"method": "pooled", "window": 16, "sizes": 8}
    found, expected = (rl.cross_section(panel, device=name, **job) for name in ("cuda", "cpu"))
    assert expected.headline["ic"] > 0.2
    np.testing.assert_allclose(found.history["ic"], expected.history["ic"], atol=1e-3)
