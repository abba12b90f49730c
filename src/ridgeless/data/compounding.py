"""Returns compounded to a slower frequency."""

from typing import TypeVar

import pandas as pd

_Returns = TypeVar("_Returns", pd.Series, pd.DataFrame)


def compound(returns: _Returns, code: str) -> _Returns:
    """Returns on a PeriodIndex over the slower periods that pandas calls `code`.

    An asset earns whatever returns it has in a period, so one that ends keeps its last part-month.
    """
    return (1 + returns).groupby(returns.index.asfreq(code)).prod(min_count=1) - 1
