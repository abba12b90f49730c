"""Draws the demo's opening picture for the README: `python scripts/demo_picture.py`."""

from pathlib import Path

import ridgeless as rl
from ridgeless.report.charts import drawing
from ridgeless.studies.demo.report.page import key_chart

PICTURE = Path(__file__).parents[1] / "docs" / "demo.svg"

if __name__ == "__main__":
    PICTURE.write_bytes(drawing(key_chart(rl.demo()), ["svg"]).files["svg"])
