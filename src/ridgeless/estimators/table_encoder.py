"""A table with text and gaps as a matrix of numbers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ridgeless.errors import InputError
from ridgeless.tables.frames import to_pandas
from ridgeless.tables.missing_codes import CODES

MOST_CATEGORIES = 50
MISSING_WORDS = ("", "na", "n/a", "#n/a", "nan", "null")
# A rarer value, such as a name, says nothing about other rows.
_FEWEST_ROWS_OF_A_CATEGORY = 3


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps in columns of numbers, and turns columns of text into indicators.

    A missing number becomes the training median, and a column that had gaps in training gains an
    indicator of them. A text column gives an indicator for each of its 50 commonest values that
    occur three times or more; a missing value counts as one, and letter case does not count. Any
    other value sets no indicator. Columns are found by name.

    Attributes
    ----------
    numbers_ : list of (name, median, has_gaps)
    categories_ : list of (name, values)
    codes_ : list of (name, codes)
        Numbers such as -999 that lie far below a column's training values, and count as missing.
    """

    codes_: Sequence[tuple[str, list[float]]] = ()

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Learn the medians and the categories."""
        self.numbers_: list[tuple[str, float, bool]] = []
        self.categories_: list[tuple[str, list[str]]] = []
        self.codes_ = []
        for name, column in to_pandas(X).items():
            if pd.api.types.is_numeric_dtype(column):
                values = _numbers(column)
                if (is_known := np.isfinite(values)).any():
                    median = float(np.median(values[is_known]))
                    self.numbers_.append((name, median, not is_known.all()))
                    lowest = values[is_known].min()
                    self.codes_.append((name, [code for code in CODES if lowest > CODES[code]]))
            else:
                counts = _words(column).value_counts().sort_index()
                common = counts[counts >= _FEWEST_ROWS_OF_A_CATEGORY].nlargest(MOST_CATEGORIES)
                if len(common):
                    self.categories_.append((name, sorted(common.index)))
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """The numbers, then the indicators of text, of shape (rows, encoded columns)."""
        check_is_fitted(self)
        X = to_pandas(X)
        for name in self.used_columns():
            if name not in getattr(X, "columns", ()):
                raise InputError(
                    f"The model needs a column {name!r}. Pass a DataFrame that has it."
                )
        encoded = np.empty((len(X), self.width()))
        columns, missing = iter(encoded.T), dict(self.codes_)
        for name, median, has_gaps in self.numbers_:
            values = _numbers(X[name])
            is_known = np.isfinite(values) & ~np.isin(values, missing.get(name, ()))
            next(columns)[:] = np.where(is_known, values, median)
            if has_gaps:
                next(columns)[:] = ~is_known
        for name, categories in self.categories_:
            codes = pd.Index(categories).get_indexer(_words(X[name]))
            for code in range(len(categories)):
                next(columns)[:] = codes == code
        return encoded

    def used_columns(self) -> list[str]:
        """The names of the columns that `transform` reads."""
        return [name for name, *_ in self.numbers_] + [name for name, _ in self.categories_]

    def width(self) -> int:
        """The number of columns that `transform` makes."""
        indicators = sum(len(values) for _, values in self.categories_)
        return indicators + sum(1 + has_gaps for *_, has_gaps in self.numbers_)


def _numbers(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {column.name!r} held numbers in training, and now does not ({error}). "
            "Convert it to numbers."
        ) from None


def folded(column: pd.Series) -> pd.Series:
    """Text without the differences of case, outer spaces and Unicode form that mean nothing."""
    return column.astype("string").str.normalize("NFKC").str.strip().str.casefold()


def _words(column: pd.Series) -> pd.Series:
    words = folded(column)
    # pandas reads "None" as missing, so both readings of a file must give one category.
    return words.mask(words.isin((*MISSING_WORDS, "none"))).fillna("")
