"""Reading a report's pages back, without a browser."""

import base64
import html
import json
import re
import zlib

import pytest

READS_WORDS = [
    pytest.mark.usefixtures("without_charts"),
    pytest.mark.filterwarnings("ignore::epivane.core.errors.EpivaneWarning"),
]


def read_front(path):
    return re.search(r"<main.*</main>", path.read_text("utf-8"), re.DOTALL)[0]


def read_pages(path):
    """Each series' markup, by name."""
    packets = re.findall(r'id="packet-\d+">([^<]*)', path.read_text("utf-8"))
    pages = (page for one in packets for page in json.loads(zlib.decompress(base64.b64decode(one)))["pages"])
    return {page["name"]: page["html"] or read_front(path) for page in pages}


def read_list(path):
    """Each row's depth, label and cells, by name and in order."""
    rows = re.findall(r'<tr data-depth="(\d+)"[^>]*data-name="([^"]*)"(.*?)</tr>', read_front(path), re.DOTALL)
    return {
        html.unescape(name): {
            "depth": int(depth),
            "label": as_words(re.search(r"<(a|b)\b[^>]*>(.*?)</\1>", row)[2]),
            "tags": re.findall(r'class="tag [^>]*>([^<]*)', row),
            **dict(re.findall(r'<td class="(\w+)"[^>]*>([^<]*)', row)),
        }
        for depth, name, row in rows
    }


def read_points(markup):
    """Each answer's figure and text, by its label."""
    points = re.findall(r"<dt>([^<]*)</dt><dd><strong>(.*?)</strong>(.*?)</dd>", markup, re.DOTALL)
    return {label: (as_words(figure), as_words(text)) for label, figure, text in points}


def read_table(markup):
    """The first table, as columns by heading."""
    rows = re.findall(r"<tr.*?</tr>", re.search(r"<table.*?</table>", markup, re.DOTALL)[0])
    cells = [re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row) for row in rows]
    return {heading: list(column) for heading, *column in zip(*cells, strict=True)}


def as_words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def as_number(text):
    return float(text.replace(",", "").replace("−", "-").rstrip("%."))


def squares(names, field="NAME"):
    """GeoJSON with a square for each name, six to a row."""

    def square(name, x, y):
        ring = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1], [x, y]]
        properties = name if isinstance(name, dict) else {field: name}
        return {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    return {"type": "FeatureCollection", "features": [square(one, at % 6, at // 6) for at, one in enumerate(names)]}
