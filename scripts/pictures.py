"""Redraws the tutorials' pictures by running their own Python examples.

The tutorial on the paper is left as it is unless Welch and Goyal's file is given.
"""

import argparse
import contextlib
import re
import shutil
import tempfile
from pathlib import Path

TUTORIALS = Path(__file__).resolve().parents[1] / "docs" / "tutorials"
PAPERS_FILE = "PredictorData2020.xlsx"


def redraw(page: Path, folder: Path) -> None:
    """Run a page's examples in a folder, and copy the pictures that it shows to its side."""
    text = page.read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    with contextlib.chdir(folder):
        exec("\n".join(examples), {})
    for picture in re.findall(r"!\[.*\]\((.+)\)", text):
        shutil.copyfile(folder / picture, page.with_name(picture))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--welch-goyal", type=Path, help=f"your copy of {PAPERS_FILE}")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.welch_goyal:
            shutil.copyfile(given.welch_goyal, folder / PAPERS_FILE)
        for page in sorted(TUTORIALS.glob("*.md")):
            if given.welch_goyal or PAPERS_FILE not in page.read_text(encoding="utf-8"):
                redraw(page, folder)


if __name__ == "__main__":
    main()
