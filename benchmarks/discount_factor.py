"""The default discount factor against the paper's, on Chinese A-shares."""

import argparse

from common import print_header, print_row

import ridgeless as rl
from ridgeless.data.stocks.reading import read_panel

SPANS = {"2011-2018": slice("2011", "2018"), "2015-2018": slice("2015", "2018")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", help="a long table with date, stock, ret_lead1m and characteristics"
    )
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    panel = read_panel(given.file, date="date", id="stock", target="ret_lead1m")

    print_header("Features", "Model", *SPANS)
    for features in ("structured", "fourier"):
        returns = rl.cross_section(panel, features=features, cost=0, threads=given.threads).returns
        for model in ("headline", "linear"):
            spans = (returns[model][span] for span in SPANS.values())
            print_row(features, model, *(f"{r.mean() / r.std() * 12**0.5:.2f}" for r in spans))


if __name__ == "__main__":
    main()
