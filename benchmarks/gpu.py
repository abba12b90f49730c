"""Whole `rl.backtest` calls on a GPU, beside plain batched PyTorch in the same run.

PyTorch takes minutes on the full jobs, so it is timed on fewer draws or features and scaled.
"""

import numpy as np
import torch
from common import PAPER, RIDGE, persistent_sample, print_header, print_row, timed

import ridgeless as rl

FEATURES_AT_ONCE = 2048


def by_eigh(grams, targets, penalties):
    values, vectors = torch.linalg.eigh(grams[..., :-1, :-1])
    dual = (targets[:, None] @ vectors).mT / (values[..., None] + penalties)
    return (grams[..., -1:, :-1] @ vectors @ dual)[..., 0, :], (values[..., None] * dual**2).sum(-2)


def by_cholesky(grams, targets, penalties):
    train, forecasts, norms = grams[..., :-1, :-1], [], []
    identity = torch.eye(train.shape[-1], dtype=grams.dtype, device=grams.device)
    for penalty in penalties:
        lower = torch.linalg.cholesky_ex(train + penalty * identity)[0]
        half = torch.linalg.solve_triangular(lower, targets[..., None], upper=False)
        dual = torch.linalg.solve_triangular(lower.mT, half, upper=True)
        forecasts.append((grams[..., -1:, :-1] @ dual)[..., 0, 0])
        norms.append((dual * (train @ dual)).sum((-1, -2)))
    return torch.stack(forecasts, -1), torch.stack(norms, -1)


def plain_pytorch(x, y, weights, window, sizes, solve):
    """Forecasts (sizes, draws, windows, ridge) from Gram matrices grown size by size."""
    targets, grams, snapshots = y.unfold(0, window, 1)[:-1], 0, []
    for done, size in zip([0, *sizes], sizes, strict=False):
        for start in range(done, size, FEATURES_AT_ONCE):
            stop = min(start + FEATURES_AT_ONCE, size)
            angle = 2 * x @ weights[:, start // 2 : stop // 2].mT
            rows = torch.stack([angle.sin(), angle.cos()], -1).flatten(2).unfold(1, window + 1, 1)
            rows = rows / rows[..., :-1].std(-1, keepdim=True)
            grams = grams + rows.mT @ rows
        snapshots.append(grams)
    penalties = torch.tensor(RIDGE * window, device=x.device)
    # The batched solvers refuse very large batches.
    parts = torch.stack(snapshots).split(max(30_000 // grams[..., 0, 0].numel(), 1))
    return torch.cat([solve(part, targets, penalties)[0] for part in parts]).mean(1).cpu()


def pytorch_seconds_per_draw(data, window, sizes, draws):
    returns, predictors = data
    x, y = (torch.tensor(a, device="cuda") for a in (predictors.values[:-1], returns.values[1:]))
    weights = np.random.default_rng(0).normal(size=(draws, sizes[-1] // 2, x.shape[1]))
    job = (x, y, torch.tensor(weights, device="cuda"), window)
    few = sizes[-2:]
    solve = min(
        (by_eigh, by_cholesky), key=lambda s: timed(plain_pytorch, *job, few, s, repeats=2)[0]
    )
    seconds, theirs = timed(plain_pytorch, *job, sizes, solve, repeats=2)
    ours = rl.backtest(*data, window, sizes[-1], weights=weights, device="cuda", **PAPER)
    np.testing.assert_allclose(ours.forecasts[:, 0], theirs[-1], rtol=0, atol=1e-8)
    torch.cuda.empty_cache()
    return seconds / draws


def our_seconds(data, window, sizes, draws):
    warm_sizes = [min(size, 300_000) for size in sizes]
    rl.backtest(*data, window, warm_sizes, draws=2, device="cuda", **PAPER)
    return timed(rl.backtest, *data, window, sizes, draws=draws, device="cuda", **PAPER)[0]


def main():
    data, results = persistent_sample(), {}
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    print_header("Job", "ridgeless (s)", "Plain PyTorch (s)", "Ratio")

    def report(job, ours, theirs):
        results[job] = ours, theirs
        print_row(job, f"{ours:.2f}", f"{theirs:,.0f}", f"{theirs / ours:.1f}x")

    for window, batch in ((12, 16), (60, 2), (120, 1)):
        sizes = rl.paper_sizes(window)
        theirs = 1000 * pytorch_seconds_per_draw(data, window, sizes, batch)
        report(f"Window {window}, 1,000 draws", our_seconds(data, window, sizes, 1000), theirs)
    report("All three windows", *np.sum(list(results.values()), axis=0))
    theirs = 100 * pytorch_seconds_per_draw(data, 12, [10**6], 1)
    report("100 million features, window 12", our_seconds(data, 12, [10**8], 1), theirs)


if __name__ == "__main__":
    main()
