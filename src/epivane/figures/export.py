"""A chart as the bytes of a picture, exactly as wide as its page."""

import re
import struct
import zlib

import altair as alt
import numpy as np
import vl_convert

from epivane.core.errors import EpivaneError
from epivane.figures.page import PIXELS_AN_INCH, Page

VEGA_LITE = alt.SCHEMA_VERSION.rpartition(".")[0]

_POINTS_AN_INCH = 72  # the converter takes a pixel for a point
_MAX_DOTS = 250_000_000  # a gigabyte, while it is drawn
_SIZE = re.compile(r'(?:(?<= width=")|(?<= height="))[\d.]+')  # the root element's come first
_SHORT, _LONG, _FRACTION = 3, 4, 5  # TIFF's types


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
    return png if suffix == ".png" else _tiff(_decode(png), page.dpi)


def _decode(png: bytes) -> np.ndarray:
    """[row, column, RGB] of the converter's PNG, which has four bytes a dot and is not interlaced."""
    from epivane.kernels.pictures import unfilter  # only a TIFF needs the compiler

    (width, height), place, parts = struct.unpack_from(">II", png, 16), 8, []
    while place < len(png):
        length, kind = struct.unpack_from(">I4s", png, place)
        parts += [png[place + 8 : place + 8 + length]] * (kind == b"IDAT")
        place += length + 12
    rows = np.frombuffer(bytearray(zlib.decompress(b"".join(parts))), np.uint8).reshape(height, 1 + 4 * width)
    unfilter(rows)
    return rows[:, 1:].reshape(height, width, 4)[..., :3]


def _tiff(dots: np.ndarray, dpi: int) -> bytes:
    """As journals ask: RGB of 8 bits, no alpha, and compressed without loss. The header's 8 bytes come first."""
    height, width, _ = dots.shape
    extras, strip = struct.pack("<3H2I", 8, 8, 8, dpi, 1), zlib.compress(dots.tobytes())
    bits_at, dpi_at, strip_at = 8, 14, 8 + len(extras)
    tags = {
        256: (_LONG, 1, width),
        257: (_LONG, 1, height),
        258: (_SHORT, 3, bits_at),
        259: (_SHORT, 1, 8),  # Deflate
        262: (_SHORT, 1, 2),  # RGB
        273: (_LONG, 1, strip_at),
        277: (_SHORT, 1, 3),  # samples a dot
        278: (_LONG, 1, height),  # rows a strip
        279: (_LONG, 1, len(strip)),
        282: (_FRACTION, 1, dpi_at),
        283: (_FRACTION, 1, dpi_at),
        296: (_SHORT, 1, 2),  # inches
    }
    body = extras + strip + bytes(len(strip) % 2)
    entries = b"".join(struct.pack("<HHII", tag, *entry) for tag, entry in tags.items())
    return struct.pack("<2sHI", b"II", 42, 8 + len(body)) + body + struct.pack("<H", len(tags)) + entries + bytes(4)
