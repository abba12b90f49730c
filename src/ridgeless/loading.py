"""`ridgeless.load`, which opens a saved study or a saved model."""

import os
from typing import Any

from ridgeless.files import read_bytes

_ZIP = b"PK"


def load(path: str | os.PathLike[str]) -> Any:
    """Read what the `save` method of a result or a model wrote. Nothing in it is run as code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Study, AdaptiveStudy, CrossSection or estimator
        Equal to the one saved, wholly in memory.

    Raises
    ------
    FileError
        If the file is missing, damaged, another program's, or in a newer format than this release
        reads.
    """
    if read_bytes(path, len(_ZIP)) == _ZIP:
        from ridgeless.estimators import storage as models

        return models.load(path)
    from ridgeless.studies import storage
    from ridgeless.studies.adaptive import result as adaptive
    from ridgeless.studies.backtest import result as backtest
    from ridgeless.studies.compare import record
    from ridgeless.studies.cross_section import result as cross_section

    formats: list[storage.Format[object]] = [
        backtest.FILE_FORMAT,
        adaptive.file_format(),
        cross_section.FILE_FORMAT,
        record.FILE_FORMAT,
    ]
    return storage.load(path, formats)
