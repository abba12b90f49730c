"""The ranks on which the search for leaks rests."""

import numpy as np
import pandas as pd
import pytest

from ridgeless.data.checks.leaks import _standardised_ranks


def test_ranks_give_spearmans_correlation_with_ties_and_zeros_for_gaps():
    rng = np.random.default_rng(0)
    table = rng.integers(0, [2, 5, 1000, 7, 1], (50, 5)).astype(float)
    table[3, 1] = np.inf
    table[::4, 3] = np.nan
    ranks = _standardised_ranks(table)
    expected = pd.DataFrame(table).rank()
    expected = (expected - expected.mean()).fillna(0)
    assert ranks == pytest.approx((expected / np.sqrt((expected**2).sum())).fillna(0).to_numpy())
    spearman = pd.DataFrame(table[:, :3]).rank().corr().to_numpy()
    assert ranks[:, :3].T @ ranks[:, :3] == pytest.approx(spearman)
