import gzip
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from data.goyal_files import assert_predictors, old_layout, write_csv, write_xlsx

from ridgeless import InputError, RidgelessError, RidgelessWarning
from ridgeless.data.public.welch_goyal import VINTAGES
from ridgeless.datasets import fred, french, welch_goyal

ROWS = old_layout()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        self.send_response(server.first_statuses.pop() if server.first_statuses else server.status)
        if server.declares_length:
            self.send_header("Content-Length", str(len(server.body)))
        self.end_headers()
        self.wfile.write(server.body[: server.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RIDGELESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path, monkeypatch, cache):
    """Stands in for the publisher at every known address, so that no test leaves this machine."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.body = write_xlsx(tmp_path / "served.xlsx", Monthly=ROWS).read_bytes()
        server.status, server.cut_at, server.declares_length, server.requests = 200, None, True, []
        server.first_statuses = []
        monkeypatch.setattr("ridgeless.data.public.download._BACKOFF_SECONDS", 0)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RIDGELESS_WELCH_GOYAL_URL", raising=False)
        for name in ("FRENCH", "FRED"):
            monkeypatch.setenv(f"RIDGELESS_{name}_URL", server.url + "/{}")
        for year in VINTAGES:
            monkeypatch.setitem(VINTAGES, year, f"{server.url}/{year}")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_newest_vintage_is_downloaded_once_and_quietly(server, capfd):
    assert_predictors(welch_goyal(), ROWS)
    assert_predictors(welch_goyal(lag_inflation=False), ROWS, lag_inflation=False)
    assert server.requests == [f"/{max(VINTAGES)}"]
    assert capfd.readouterr() == ("", "")


def test_each_address_has_its_own_cached_file(server, tmp_path):
    welch_goyal(vintage=2024)
    server.body = write_csv(tmp_path / "served.csv", ROWS[:20]).read_bytes()
    assert_predictors(welch_goyal(url=f"{server.url}/mirror"), ROWS[:20])
    assert_predictors(welch_goyal(vintage=2024), ROWS)
    assert server.requests == ["/2024", "/mirror"]


def test_environment_replaces_only_the_default_address(server, monkeypatch):
    monkeypatch.setenv("RIDGELESS_WELCH_GOYAL_URL", f"{server.url}/mirror")
    welch_goyal()
    welch_goyal(vintage=2024)
    assert server.requests == ["/mirror", "/2024"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 404}, "the server answered 404 Not Found"),
        ({"status": 500}, "the server answered 500"),
        ({"body": b"<!DOCTYPE html><title>Sign in</title>"}, "a web page, not a table"),
        ({"body": b""}, "It is empty"),
        ({"cut_at": 2000}, "closed before the whole file had arrived"),
        ({"cut_at": 2000, "declares_length": False}, "does not open as a workbook"),
    ],
)
def test_a_bad_download_is_explained_and_never_cached(server, cache, monkeypatch, fault, cause):
    with monkeypatch.context() as broken:
        for name, value in fault.items():
            broken.setattr(server, name, value)
        with pytest.raises(RidgelessError, match=f"{server.url}.*{cause}.*by hand from .*agoyal"):
            welch_goyal()
    assert not list(cache.glob("*"))
    assert_predictors(welch_goyal(), ROWS)


def test_unreachable_server(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(RidgelessError, match=r"could not be reached .* by hand"):
            welch_goyal(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_damaged_cached_file_is_replaced(server, cache):
    welch_goyal()
    (cached,) = cache.iterdir()
    cached.write_bytes(server.body[:100])
    assert_predictors(welch_goyal(), ROWS)
    assert cached.read_bytes() == server.body


def test_an_unwritable_cache_still_gives_the_data(server, cache):
    cache.write_text("A file in the folder's place stops even the superuser.")
    with pytest.warns(RidgelessWarning, match="Could not write to the cache .* RIDGELESS_CACHE"):
        assert_predictors(welch_goyal(), ROWS)


def test_unknown_vintage(server):
    with pytest.raises(InputError, match=r"vintage 2020, only for 2024 and 2025\. .* by hand"):
        welch_goyal(vintage=2020)


def test_two_sources_at_once(server):
    with pytest.raises(InputError, match=r"Got path and vintage, .* Pass only one"):
        welch_goyal("data.xlsx", vintage=2024)


def test_french_gives_decimals_by_month(server):
    server.body = gzip.compress(b"Prose.\n\n,Mkt-RF,RF\n192607, 2.96, -99.99\n192608, 2.5, 0.25\n")
    factors = french("Factors")
    assert factors.loc["1926-08"].to_dict() == {"Mkt-RF": 0.025, "RF": 0.0025}
    assert factors["RF"].isna().tolist() == [True, False]
    french("Countries.zip", url=server.url + "/mirror/{}")
    assert server.requests == ["/Factors_CSV.zip", "/mirror/Countries.zip"]


def test_fred_is_cached_until_a_refresh_succeeds(server):
    server.body = b"DATE,DGS10\n2020-01-01,.\n2020-01-02,1.88\n"
    assert fred("dgs10").tolist() == [1.88]
    server.body += b"2020-01-03,1.80\n"
    assert len(fred("DGS10")) == 1
    assert len(fred("DGS10", refresh=True)) == 2
    server.status = 404
    with pytest.raises(RidgelessError, match=r"404 .* by hand from .*/series/DGS10"):
        fred("DGS10", refresh=True)
    assert len(fred("DGS10")) == 2


@pytest.mark.parametrize("download", [fred, french])
def test_a_name_is_not_a_path(server, download):
    with pytest.raises(InputError, match="is not the name of a data set"):
        download("folder/name")


@pytest.mark.parametrize(("status", "advice"), [(503, "again later"), (403, "another network")])
def test_a_refusal_is_retried_and_not_blamed_on_the_name(server, status, advice):
    server.body, server.first_statuses = b"DATE,DGS10\n2020-01-02,1.88\n", [status]
    assert fred("DGS10").tolist() == [1.88]
    assert len(server.requests) == 2
    server.status = status
    with pytest.raises(RidgelessError, match=advice) as failure:
        fred("DGS10", refresh=True)
    assert "Check the name" not in str(failure.value)


def test_an_old_copy_is_refreshed_or_its_age_stated(server, cache):
    server.body = b"DATE,DGS10\n2020-01-02,1.88\n"
    fred("DGS10")
    (cached,) = cache.iterdir()
    os.utime(cached, (0, time.time() - 730 * 86_400))
    server.body += b"2020-01-03,1.80\n"
    server.status = 503
    with pytest.warns(RidgelessWarning, match="downloaded 730 days ago"):
        assert len(fred("DGS10")) == 1
    server.status = 200
    assert len(fred("DGS10")) == 2
