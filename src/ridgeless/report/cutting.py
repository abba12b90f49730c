"""Cuts a sheet's SVG into an image for each panel, which is quicker than drawing them again."""

import re
from collections.abc import Sequence

from matplotlib.transforms import Bbox

from ridgeless.report.recording import GROUP, POINTS_PER_INCH

# No label can match these, since its angle brackets are escaped.
_DEFINITIONS = re.compile(r"<defs>(.*?)</defs>", re.DOTALL)
_SHAPE = re.compile(r'<path id="([^"]+)"[^>]*/>')
_GROUP_START = re.compile(rf'(?=<g id="{GROUP}_\d+")')
_IMAGE = """<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 width="{width:g}pt" height="{height:g}pt" viewBox="{x:g} {y:g} {width:g} {height:g}">
<rect x="{x:g}" y="{y:g}" width="100%" height="100%" fill="white"/>
<defs>{definitions}</defs>
{group}</svg>
"""


def panel_images(sheet: bytes, cells: Sequence[Bbox]) -> list[bytes]:
    """The SVG of each cell, given in inches. The sheet replays each cell, and then the rest."""
    svg = sheet.decode()
    # A letter is defined once, in the panel that uses it first.
    definitions = "".join(_DEFINITIONS.findall(svg))
    _, *groups, _ = _GROUP_START.split(_DEFINITIONS.sub("", svg))
    top = Bbox.union(cells).y1
    images = []
    for cell, group in zip(cells, groups, strict=True):
        inches = {"x": cell.x0, "y": top - cell.y1, "width": cell.width, "height": cell.height}
        points = {name: round(POINTS_PER_INCH * value, 3) for name, value in inches.items()}
        used = _without_unused_shapes(definitions, group)
        images.append(_IMAGE.format(definitions=used, group=group, **points).encode())
    return images


def _without_unused_shapes(definitions: str, group: str) -> str:
    links = set(re.findall(r'href="#([^"]+)"', group))
    return _SHAPE.sub(lambda shape: shape[0] if shape[1] in links else "", definitions)
