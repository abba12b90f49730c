"""How often the demo's planted signal is found, and how often something is claimed without it.

Each trial turns the real returns round against the predictors by a different number of months. That
keeps their crashes, their volatility and their autocorrelation, and changes the luck.

    python benchmarks/demo_signal.py
"""

import numpy as np

import ridgeless as rl
from ridgeless.studies.demo.options import TARGET
from ridgeless.studies.demo.planting import DRIVER, planted_table, real_table

TRIALS = 40


def main():
    real = real_table(rl.datasets.demo())
    found = named = claimed = 0
    for months in np.linspace(60, len(real) - 60, TRIALS, dtype=int):
        without = real.assign(**{TARGET: np.roll(real[TARGET], months)})
        planted = planted_table(without)
        study = rl.adaptive(planted[TARGET], planted)
        found += study.has_evidence
        named += study.importance.index[0] == DRIVER
        claimed += rl.adaptive(without[TARGET], without).has_evidence
    print(f"Of {TRIALS} trials, the signal is found in {found}, and {DRIVER} leads in {named}.")
    print(f"Without it, evidence is claimed in {claimed}.")


if __name__ == "__main__":
    main()
