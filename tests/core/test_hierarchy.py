from datetime import date

import numpy as np
import polars as pl

from epivane.core.hierarchy import find_hierarchy

DATES = [date(2020, month, 1) for month in range(1, 13)]
COUNTS = np.random.default_rng(1).poisson([[40], [90], [25], [60]], (4, 12)).astype(float)


def find(series, *by):
    rows = [(*key, day, value) for key, values in series.items() for day, value in zip(DATES, values, strict=True)]
    return find_hierarchy(pl.DataFrame(rows, [*by, "date", "value"], orient="row"), by)


def test_a_total_is_known_by_its_values_and_not_by_its_name():
    parts = {(name,): values for name, values in zip("abcd", COUNTS, strict=True)}
    assert find(parts | {("Peru",): COUNTS.sum(axis=0) + 3}, "region").totals == {"region": "Peru"}
    assert find(parts | {("Total",): 1.5 * COUNTS.sum(axis=0)}, "region").totals == {}


def test_a_large_remainder_is_allowed_but_a_region_that_equals_the_rest_by_chance_is_no_total():
    rng = np.random.default_rng(2)
    parts = {(name,): rng.poisson(mean, 12).astype(float) for name, mean in zip("ab", (1000, 2000), strict=True)}
    assert find(parts | {("Peru",): sum(parts.values()) + rng.poisson(400, 12)}, "region").totals == {"region": "Peru"}
    for mean in (3000, 3400):
        assert find(parts | {("Lima",): rng.poisson(mean, 12).astype(float)}, "region").totals == {}


def test_districts_nest_in_provinces_beside_their_totals():
    series = dict(zip([("n", "a"), ("n", "b"), ("s", "c"), ("s", "d")], COUNTS, strict=True))
    series |= {("n", "all"): COUNTS[:2].sum(axis=0), ("s", "all"): COUNTS[2:].sum(axis=0)}
    found = find(series | {("land", "all"): COUNTS.sum(axis=0)}, "province", "district")
    assert (found.parents, found.totals) == ({"district": "province"}, {"province": "land", "district": "all"})


def test_crossed_keys_do_not_nest():
    series = dict(zip([("f", "young"), ("f", "old"), ("m", "young"), ("m", "old")], COUNTS, strict=True))
    assert find(series, "sex", "age").facts == []
