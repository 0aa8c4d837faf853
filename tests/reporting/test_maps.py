import json
import re

import numpy as np
import pytest
from made import MONTHLY, months, regions, seasonal
from pages import READS_WORDS, as_words, read_front, squares

import epivane
from epivane.core.panel import Panel, Series
from epivane.reporting.geojson import SIZE, Regions

pytestmark = READS_WORDS


def read(tmp_path, content, *keys):
    (tmp_path / "map.json").write_text(content if isinstance(content, str) else json.dumps(content))
    series = tuple(Series(key if isinstance(key, tuple) else (key,), 0, np.ones(3), MONTHLY) for key in keys)
    return Regions.read(tmp_path / "map.json", Panel(("a", "b")[: len(series[0].key)], series, MONTHLY))


def test_names_and_codes_match_however_they_are_spelt(tmp_path):
    places = [{"code": 1, "name": "SAO PAULO"}, {"code": 2.0, "name": "Baden Wurttemberg"}, {"code": 3, "name": "北京"}]
    by_name = read(tmp_path, squares(places), "北京", "São Paulo", "Baden-Württemberg", "Atlantis")
    assert (by_name.maps, by_name.unmatched) == ({(): {0: 1, 1: 2, 2: 0}}, ["Atlantis"])
    assert read(tmp_path, squares(places), "02", "01").maps == {(): {0: 1, 1: 0}}


def test_the_frame_fits_the_regions_that_have_series(tmp_path):
    drawn = read(tmp_path, squares("abcdef"), "a", "b")
    assert (drawn.width, drawn.height) == pytest.approx((SIZE, SIZE / 2), abs=1)


def test_each_disease_gets_a_map_and_a_province_does_not(tmp_path):
    diseases = read(tmp_path, squares("ab"), ("Flu", "a"), ("Flu", "b"), ("TB", "a"), ("TB", "b"))
    assert diseases.maps == {("Flu",): {0: 0, 1: 1}, ("TB",): {0: 2, 1: 3}}
    assert read(tmp_path, squares("abc"), ("N", "a"), ("N", "b"), ("S", "c")).maps == {(): {0: 0, 1: 1, 2: 2}}


def test_districts_of_one_name_are_told_apart_by_their_province_or_left_off(tmp_path):
    keys = [("N", "a"), ("N", "b"), ("S", "a"), ("S", "c")]
    with_provinces = squares([{"province": province, "name": name} for province, name in reversed(keys)])
    assert read(tmp_path, with_provinces, *keys).maps == {(): {0: 3, 1: 2, 2: 1, 3: 0}}
    without = read(tmp_path, squares("abac"), *keys)
    assert (without.maps, without.unmatched) == ({(): {1: 1, 3: 3}}, ["a"])


@pytest.mark.parametrize(
    ("corners", "height"),
    [
        ([(179, -0.5), (-180, -0.5)], SIZE / 2),
        ([(10, 59.5), (11, 59.5)], SIZE),
        ([(500_000, 6e6), (500_001, 6e6)], SIZE / 2),
    ],
)
def test_shapes_keep_their_proportions_across_the_date_line_in_the_north_and_in_metres(tmp_path, corners, height):
    content = squares("ab")
    for feature, (x, y) in zip(content["features"], corners, strict=True):
        feature["geometry"]["coordinates"] = [[[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1, 12.5], [x, y]]]
    drawn = read(tmp_path, content, "a", "b")
    assert (drawn.width, drawn.height) == pytest.approx((SIZE, height), abs=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("region,cases", "is not GeoJSON"),
        ("[1, 2]", "is not GeoJSON"),
        ('{"type": "Topology", "arcs": []}', "is not GeoJSON"),
        ('{"features": [{"geometry": {"type": "Polygon", "coordinates": [[[0, NaN]]]}}]}', "is not GeoJSON"),
        ('{"features": [{"geometry": null}, {"geometry": {"type": "Point", "coordinates": [0, 0]}}]}', "no polygon"),
        (squares("xy"), "such as 'a'. Its first region has NAME='x'"),
    ],
)
def test_a_map_that_cannot_be_used_is_refused(tmp_path, content, message):
    with pytest.raises(epivane.EpivaneError, match=message):
        read(tmp_path, content, "a", "b")


def test_regions_are_coloured_by_status_and_by_rate(tmp_path):
    frames = {
        "<a>": months([*seasonal(59), 900]),
        "b": months([100] * 60),
        "c": months(seasonal(50)),
        "d": months([9] * 60),
    }
    (tmp_path / "map.json").write_text(json.dumps(squares(["<a>", "b", "c", "no data"])))
    options = {"map": tmp_path / "map.json", "population": 10**6, "origins": 1, "output": tmp_path / "out.html"}
    made = epivane.report(regions(frames), "naive", by="region", **options)
    drawn = re.findall(r'href="#outline-(\d)" class="([^"]*)"/><title>([^<]*)', read_front(made.path))
    assert [colour for _, colour, _ in drawn] == ["alert", "calm", "not-reporting", "level-4", "level-0"]
    assert drawn[-1] == ("1", "level-0", "b: 120")
    assert "Not on the map: d." in as_words(read_front(made.path))
    assert "named d." in str(made.notes)
