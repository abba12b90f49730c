"""Small seeded inputs for the tests of studies, reports and commands, and a reader of pages."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
from data.goyal_files import old_layout


def goyal_table(start="1990-01", months=110):
    """A table in Goyal's old layout, of independent noise."""
    header, *rows = old_layout(start, months)
    return pd.DataFrame(rows, columns=header)


def planted_goyal_table(start, months):
    """Only net issuance moves among the predictors, and its sign is next month's return's."""
    table = goyal_table(start, months)
    signal = np.where(np.arange(months) // 4 % 2, 1.0, -1.0)
    noise = table["CRSP_SPvw"] / 10
    for name in table.columns[1:]:
        table[name] = table[name].iloc[0]
    return table.assign(ntis=0.02 * signal, CRSP_SPvw=0.03 * np.roll(signal, 1) + noise)


def written(table, folder, name="goyal.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name


def noise(rows=90, freq="M", assets=None, predictors=("a", "b")):
    """Returns and predictors that have nothing to do with each other."""
    rng = np.random.default_rng(0)
    index = pd.period_range("2000-01-03", periods=rows, freq=freq)
    table = pd.DataFrame(rng.normal(size=(rows, len(predictors))), index, list(predictors))
    if assets is None:
        return pd.Series(rng.normal(0.005, 0.04, rows), index), table
    return pd.DataFrame(rng.normal(0.005, 0.04, (rows, len(assets))), index, assets), table


class Document(HTMLParser):
    """A page's `tags`, the `links` that they follow, and its visible `text`."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self.text += data
