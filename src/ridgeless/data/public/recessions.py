"""US business cycles, as dated by the National Bureau of Economic Research."""

import pandas as pd

_PEAKS_AND_TROUGHS = [
    ("1920-01", "1921-07"),
    ("1923-05", "1924-07"),
    ("1926-10", "1927-11"),
    ("1929-08", "1933-03"),
    ("1937-05", "1938-06"),
    ("1945-02", "1945-10"),
    ("1948-11", "1949-10"),
    ("1953-07", "1954-05"),
    ("1957-08", "1958-04"),
    ("1960-04", "1961-02"),
    ("1969-12", "1970-11"),
    ("1973-11", "1975-03"),
    ("1980-01", "1980-07"),
    ("1981-07", "1982-11"),
    ("1990-07", "1991-03"),
    ("2001-03", "2001-11"),
    ("2007-12", "2009-06"),
    ("2020-02", "2020-04"),
]


def nber_recessions() -> pd.DataFrame:
    """US recessions since 1920, oldest first.

    Returns
    -------
    pandas.DataFrame
        Columns `peak` and `trough`, monthly periods. The peak is the last month of the expansion
        and the trough the last month of the recession. Both were announced many months later, so
        they describe the past and must not serve as predictors.

    Examples
    --------
    >>> nber_recessions()["peak"].iloc[-1]
    Period('2020-02', 'M')
    """
    return pd.DataFrame(_PEAKS_AND_TROUGHS, columns=["peak", "trough"]).astype("period[M]")
