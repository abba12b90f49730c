"""Downloads, kept in a cache that only ever receives files that were read without error."""

import hashlib
import io
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ridgeless.errors import InputError, RidgelessError, RidgelessWarning
from ridgeless.files import write_file

Parsed = TypeVar("Parsed")

CACHE_VARIABLE = "RIDGELESS_CACHE"
_SECONDS_OF_SILENCE_ALLOWED = 30


def fetch(
    url: str, parse: Callable[[bytes], Parsed], *, name: str, by_hand: str, refresh: bool = False
) -> Parsed:
    """Parse the file at `url`, downloading it only if the cache has no good copy.

    Parameters
    ----------
    url : str
        An http or https address.
    parse : callable
        Reads the content, and raises `InputError` if it is not what was expected. This stands in
        for a checksum, since publishers correct files in place and export them anew each time.
    name : str
        Begins the cached file's name.
    by_hand : str
        How to get the file without this function. It ends the message of every failure.
    refresh : bool
        Download even if the cache has a copy, which is kept if the download fails.
    """
    import pooch  # Slow to import, and most runs never download.

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("ridgeless")).expanduser()
    cached = folder / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:16]}"
    if not refresh:
        with suppress(OSError, InputError):  # An absent or damaged copy is downloaded again.
            return parse(cached.read_bytes())

    received = io.BytesIO()
    try:
        download = pooch.HTTPDownloader(timeout=_SECONDS_OF_SILENCE_ALLOWED, chunk_size=2**16)
        download(url, received, None)
    except (OSError, ValueError) as error:
        raise RidgelessError(f"Could not download {url}: {_cause(error)}. {by_hand}") from error
    try:
        parsed = parse(received.getvalue())
    except InputError as error:
        raise RidgelessError(f"Could not use what {url} sent. {error} {by_hand}") from error
    _keep(received.getvalue(), cached)
    return parsed


def _cause(error: Exception) -> str:
    """A few words in place of the nested exceptions that requests prints."""
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection closed before the whole file had arrived"
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed, perhaps on the server's certificate"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server could not be reached or stopped answering"
    return str(error)


def _keep(content: bytes, cached: Path) -> None:
    try:
        write_file(cached, content)
    except RidgelessError:
        warnings.warn(
            f"Could not write to the cache folder {cached.parent}, so the file will be downloaded "
            f"again next time. Set {CACHE_VARIABLE} to a folder that you can write to.",
            RidgelessWarning,
            stacklevel=4,
        )
