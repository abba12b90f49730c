"""Small copies of Matplotlib's font, which make TrueType text in a PDF cheap.

Journals refuse Matplotlib's default, Type 3. To embed TrueType it parses the whole font again for
each figure, and nearly all of that time goes to scripts and layout tables that a chart never uses.
"""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontEntry, fontManager

from ridgeless.errors import RidgelessError
from ridgeless.files import atomic_path

_FULL, _SMALL = "DejaVu Sans", "DejaVu Sans for ridgeless"
_FILES = {400: "DejaVuSans.ttf", 700: "DejaVuSans-Bold.ttf"}
_POSTSCRIPT_NAME = 6
# Latin-1, dashes, ellipsis and minus. A change here needs a new name for the folder.
_CHARACTERS = (*range(0x20, 0x7F), *range(0xA0, 0x100), 0x2013, 0x2014, 0x2026, 0x2212)
_FOLDER = f"ridgeless-fonts-2-{matplotlib.__version__}"


@cache
def families() -> tuple[str, ...]:
    """The small font, then the full one for any other character."""
    for weight, name in _FILES.items():
        small = Path(matplotlib.get_cachedir(), _FOLDER, name)
        try:
            if not small.is_file():
                _cut(Path(matplotlib.get_data_path(), "fonts", "ttf", name), small)
        except RidgelessError:  # The cache is full, and the full font looks the same.
            return (_FULL,)
        fontManager.ttflist.append(
            FontEntry(str(small), name=_SMALL, weight=weight, size="scalable")
        )
    return _SMALL, _FULL


def _cut(source: Path, target: Path) -> None:
    from fontTools import subset

    # The pairs in the old `kern` table space the letters as the dropped tables would.
    options = subset.Options(glyph_names=True, legacy_kern=True, hinting=False)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=_CHARACTERS)
    with subset.load_font(source, options) as font, atomic_path(target) as scratch:
        subsetter.subset(font)
        # An SVG knows a letter by its font's name and its place there, which the cut has changed.
        for name in font["name"].names:
            if name.nameID == _POSTSCRIPT_NAME:
                name.string = f"{name}-Latin"
        font.save(scratch)
