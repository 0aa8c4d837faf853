"""A chart as the bytes of a picture, exactly as wide as its page."""

import re
from io import BytesIO

import altair as alt
import vl_convert
from PIL.PngImagePlugin import PngImageFile

from epivane.core.errors import EpivaneError
from epivane.figures.page import PIXELS_AN_INCH, Page

VEGA_LITE = alt.SCHEMA_VERSION.rpartition(".")[0]

_POINTS_AN_INCH = 72  # the converter takes a pixel for a point
_MAX_DOTS = 250_000_000  # a gigabyte, while it is drawn
_SIZE = re.compile(r'(?:(?<= width=")|(?<= height="))[\d.]+')  # the root element's come first


def svg(chart: alt.VConcatChart) -> bytes:
    return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), vl_version=VEGA_LITE).encode()


def render(chart: alt.VConcatChart, suffix: str, page: Page) -> bytes:
    """The layout leaves the width a few pixels out, so the picture is scaled. Its viewBox keeps the proportions."""
    drawn = svg(chart).decode()
    width, height = map(float, _SIZE.findall(drawn)[:2])
    across = page.inches * (PIXELS_AN_INCH if suffix == ".svg" else _POINTS_AN_INCH)
    drawn = _SIZE.sub(lambda size: f"{float(size[0]) * across / width:.3f}", drawn, 2)
    if suffix in (".svg", ".pdf"):
        return drawn.encode() if suffix == ".svg" else vl_convert.svg_to_pdf(drawn)
    if (dots := (page.inches * page.dpi) ** 2 * height / width) > _MAX_DOTS:
        raise EpivaneError(f"That picture would have {dots:,.0f} dots. Lower `--dpi`, or draw fewer figures.")
    png = vl_convert.svg_to_png(drawn, ppi=page.dpi)
    return png if suffix == ".png" else _tiff(png, page.dpi)


def _tiff(png: bytes, dpi: int) -> bytes:
    """As journals ask: RGB without alpha, and LZW. `Image.open` would refuse a picture as large as ours may be."""
    PngImageFile(BytesIO(png)).convert("RGB").save(file := BytesIO(), "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
    return file.getvalue()
