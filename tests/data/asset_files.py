"""Made-up files in the publishers' layouts, and a server for them."""

import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

from ridgeless.data.public.asset_classes.commodities import _TRADED

MONTHS = pd.period_range("2000-01", periods=100, freq="M")
AREAS = {"USD": "US", "AUD": "AU", "CAD": "CA", "CHF": "CH", "EUR": "EZ"}
AREAS |= {"GBP": "GB", "JPY": "JP", "NOK": "NO", "NZD": "NZ", "SEK": "SE"}
MATURITIES = {1, 47, 48} | {
    n - k for n in (3, 6, 9, 12, 18, 24, 36, 60, 84, 120, 240, 360) for k in (0, 1)
}
PINK_SHEET = "CMO-Historical-Data-Monthly.xlsx"


def tables(seed=0):
    """What each file holds, in its publisher's units."""
    rng = np.random.default_rng(seed)

    def noise(columns, index=MONTHS):
        return pd.DataFrame(rng.normal(size=(len(index), len(columns))), index, list(columns))

    days = pd.bdate_range("2000-01-01", "2008-04-16").to_period("D")
    level = 4 + 0.1 * noise("a").cumsum().to_numpy()
    return {
        "49_Industry_Portfolios": 5 * noise(["Agric", "Food ", "Soda "]),
        "F-F_Research_Data_Factors": (3 * noise(["Mkt-RF", "SMB", "HML"])).assign(RF=0.25),
        "F-F_Research_Data_5_Factors_2x3": 3 * noise(["Mkt-RF", "SMB", "HML", "RMW", "CMA", "RF"]),
        "F-F_Momentum_Factor": 4 * noise(["Mom"]),
        "countries": 6 * noise(["Japan", "UK", "Swtzrlnd", "Austrlia"]),
        "curve": level + 0.01 * noise(sorted(MATURITIES)),
        "euro": np.exp(0.006 * noise([code for code in AREAS if code != "EUR"], days).cumsum()),
        "rates": 4 + 0.1 * noise(AREAS).cumsum(),
        "prices": 50 * np.exp(0.05 * noise(_TRADED).cumsum()),
    }


def write(folder, tables):
    (folder / "deep" / "er").mkdir(parents=True)

    def archive(name, members):
        with zipfile.ZipFile(folder / name, "w") as file:
            for member, text in members.items():
                file.writestr(member, text)

    def dated(table, pattern, heading=None):
        return table.set_axis(table.index.strftime(pattern)).rename_axis(heading)

    for name in list(tables)[:4]:
        text = dated(tables[name], "%Y%m").to_csv(na_rep="-99.99")
        archive(
            f"{name}_CSV.zip", {f"{name}.csv": f"Made from the 202602 CRSP database.\n\n{text}"}
        )
    countries = {
        f"{name}.Dat": "\n  Value-Weight Dollar Returns\n          Mkt   High\n"
        + "".join(f"{m.strftime('%Y%m')} {value!r} 1.00\n" for m, value in column.items())
        for name, column in tables["countries"].items()
    }
    archive("F-F_International_Countries.zip", countries)
    euro = dated(tables["euro"][::-1], "%Y-%m-%d", "Date").to_csv(na_rep="N/A")
    archive("eurofxref-hist.zip", {"eurofxref-hist.csv": euro})
    for code, area in AREAS.items():
        series = dated(tables["rates"][code], "%Y-%m-01", "observation_date")
        series.rename(f"IR3TIB01{area}M156N").to_csv(folder / f"IR3TIB01{area}M156N.csv")
    curve = dated(tables["curve"], "%Y%m").rename(columns="{:3} m".format)
    curve.to_excel(folder / "deep" / "er" / "LW_monthly.xlsx", startrow=8)
    prices = dated(tables["prices"], "%YM%m")
    prices.to_excel(folder / PINK_SHEET, sheet_name="Monthly Prices", startrow=4, na_rep="…")
    return folder


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder, cache, monkeypatch):
    """Stands in for every publisher, so that no test leaves this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        paths = {"FRENCH": "{}", "FRED": "{}.csv", "ECB": "eurofxref-hist.zip"}
        paths |= {"LIU_WU": "deep/er/LW_monthly.xlsx", "PINK_SHEET": PINK_SHEET}
        for name, path in paths.items():
            monkeypatch.setenv(
                f"RIDGELESS_{name}_URL", f"http://127.0.0.1:{server.server_port}/{path}"
            )
        monkeypatch.setenv("RIDGELESS_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield
        finally:
            server.shutdown()
            thread.join()
