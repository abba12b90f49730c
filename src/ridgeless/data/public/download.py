"""Downloads, kept in a cache that only ever receives files that were read without error."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

from ridgeless.errors import InputError, RidgelessError, warn
from ridgeless.files import write_file

Parsed = TypeVar("Parsed")

CACHE_VARIABLE = "RIDGELESS_CACHE"
_SECONDS_OF_SILENCE_ALLOWED = 30
# Under a day, so that a job run each day never sees the day before's copy.
_FRESH_SECONDS = 12 * 3600
_RETRIES = 3
_BACKOFF_SECONDS = 0.5
# Publishers' firewalls answer 403 to a burst of requests.
_PASSING_STATUSES = (403, 408, 429, 500, 502, 503, 504)


def fetch(
    url: str,
    parse: Callable[[bytes], Parsed],
    *,
    name: str,
    by_hand: str,
    refresh: bool = False,
    grows: bool = False,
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
    grows : bool
        The publisher adds rows. A copy over 12 hours old is then used only if the download fails,
        with a warning that gives its age.
    """
    import pooch  # Slow to import, and most runs never download.

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("ridgeless")).expanduser()
    cached = folder / f"{name}-{hashlib.sha256(url.encode()).hexdigest()[:16]}"
    with suppress(OSError, InputError):  # An absent or damaged copy is downloaded again.
        is_stale = grows and time.time() - cached.stat().st_mtime > _FRESH_SECONDS
        if not refresh and not is_stale:
            return parse(cached.read_bytes())
    try:
        content = _download(url)
        parsed = _parse_download(url, content, parse)
    except RidgelessError as failure:
        if not refresh:
            with suppress(OSError, InputError):
                return _stale_copy(cached, parse, f"{failure} {by_hand}")
        raise RidgelessError(f"{failure} {by_hand}") from failure
    _store_in_cache(content, cached)
    return parsed


def _download(url: str) -> bytes:
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3.util import Retry

    retry = Retry(
        total=_RETRIES,
        connect=1,
        read=1,
        other=0,
        backoff_factor=_BACKOFF_SECONDS,
        status_forcelist=_PASSING_STATUSES,
        raise_on_status=False,
        respect_retry_after_header=False,  # It can ask for hours.
    )
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            response = session.get(url, timeout=_SECONDS_OF_SILENCE_ALLOWED)
            response.raise_for_status()
            return response.content
    except (OSError, ValueError) as error:
        raise RidgelessError(f"Could not download {url}: {_cause(error)}.") from error


def _parse_download(url: str, content: bytes, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        return parse(content)
    except InputError as error:
        raise RidgelessError(f"Could not use what {url} sent. {error}") from error


def _stale_copy(cached: Path, parse: Callable[[bytes], Parsed], failure: str) -> Parsed:
    parsed = parse(cached.read_bytes())
    saved = cached.stat().st_mtime
    days = (time.time() - saved) / 86_400
    age = f"{days:,.0f} days" if days >= 2 else f"{24 * days:.0f} hours"
    warn(
        "file",
        f"Using a copy downloaded {age} ago, on {time.strftime('%Y-%m-%d', time.localtime(saved))}"
        f", which lacks anything published since. {failure}",
    )
    return parsed


def _cause(error: Exception) -> str:
    """A few words in place of the nested exceptions that requests prints."""
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status} {error.response.reason}. {_advice(status)}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection closed before the whole file had arrived"
    if isinstance(error, requests.exceptions.SSLError):
        return "the secure connection failed, perhaps on the server's certificate"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server could not be reached or stopped answering"
    return str(error)


def _advice(status: int) -> str:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return "It refuses this program or network, so try later or from another network"
    if status in _PASSING_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return "It is busy or down, so try again later"
    return "Check the name and the address"


def _store_in_cache(content: bytes, cached: Path) -> None:
    try:
        write_file(cached, content)
    except RidgelessError:
        warn(
            "file",
            f"Could not write to the cache folder {cached.parent}, so the file will be downloaded "
            f"again next time. Set {CACHE_VARIABLE} to a folder that you can write to.",
        )
