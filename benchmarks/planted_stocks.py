"""A stock model on simulated panels: what it finds of planted signals, and its false alarms.

Returns load on a priced factor by a function of the characteristics, as in `tests/stock_oracle.py`.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from common import print_header, print_row

import ridgeless as rl

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stock_oracle import interaction, planted

# The function, its premium, and the number of characteristics.
SIGNALS = {
    "A product of two, weak": (interaction, 0.005, 5),
    "A product of two": (interaction, 0.01, 5),
    "A product of two among 40": (interaction, 0.01, 40),
    "A product of three": (lambda z: 12**1.5 * z[:, :3].prod(1), 0.01, 5),
    "A curve": (lambda z: 2**0.5 * np.cos(2 * np.pi * z[:, 0]), 0.005, 5),
    "A line": (lambda z: 12**0.5 * z[:, 0], 0.005, 5),
}
NULLS = {"Noise": (lambda z: 0, 0.0), "A line": (SIGNALS["A line"][0], 0.01)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=8, help="for each planted signal")
    parser.add_argument("--nulls", type=int, default=200, help="panels for each false alarm rate")
    parser.add_argument("--method", choices=["pooled", "sdf"], default="pooled")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    options = {"method": given.method, "cost_aware": False, "threads": given.threads}

    print_header("Signal", "Rank IC", "Sharpe ratio", "Fourier features: rank IC", "Sharpe ratio")
    for name, (signal, premium, count) in SIGNALS.items() if given.panels else ():
        panels = [
            planted(120, 150, count, seed, premium, signal=signal) for seed in range(given.panels)
        ]
        cells = []
        for features in ("structured", "fourier"):
            fit = options | {"window": 60, "features": features, "sizes": 600}
            results = [rl.cross_section(panel, **fit).headline for panel in panels]
            ic, sharpe = np.mean([each[["ic", "sharpe"]] for each in results], 0)
            cells += [f"{ic:.4f}", f"{sharpe:.2f}"]
        print_row(name, *cells)

    print_header("Signal", "Panels", "Verdicts of evidence", "t above 1.96")
    for name, (signal, premium) in NULLS.items() if given.nulls else ():
        panels = (planted(84, 100, 5, seed, premium, signal=signal) for seed in range(given.nulls))
        results = (rl.cross_section(panel, window=36, sizes=100, **options) for panel in panels)
        alarms = [(each.has_evidence, each.headline["alpha_both_t"] > 1.96) for each in results]
        print_row(name, str(given.nulls), *(f"{share:.1%}" for share in np.mean(alarms, 0)))


if __name__ == "__main__":
    main()
