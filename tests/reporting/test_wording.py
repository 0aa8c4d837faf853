"""What must be true of every sentence, over generated series of each frequency and measure."""

import re
from collections import Counter

import numpy as np
import pytest
from made import days, months, quarters, regions, weeks, years
from pages import READS_WORDS, as_number, as_words, read_front, read_list, read_pages, read_points, read_table

import epivane

pytestmark = READS_WORDS

FIGURE = r"[\d,]*\d(?:\.\d+)?%?"
SHAPES = 24
# How a frame is made, the periods in a season, and the longest series.
CALENDARS = {
    "daily": (days, 120, 150),
    "weekly": (weeks, 52, 280),
    "monthly": (months, 12, 96),
    "quarterly": (quarters, 4, 48),
    "yearly": (years, 5, 30),
}
RUNS = [
    ("monthly", "cases", {"model": "auto", "total": "region"}),
    ("monthly", "cases", {"model": "seasonal-naive", "incomplete": 1, "horizon": 18}),
    ("monthly", "rate", {"model": "auto"}),
    ("monthly", "percent", {"model": "seasonal-naive", "horizon": 1}),
    ("weekly", "cases", {"model": "auto", "population": 10**7}),
    ("weekly", "occupancy", {"model": "seasonal-naive", "population": 10**7}),
    ("daily", "cases", {"model": "seasonal-naive", "total": "region"}),
    ("quarterly", "rate", {"model": "seasonal-naive"}),
    ("yearly", "cases", {"model": "ets"}),
]


def generate(rng, season, length, measure):
    """Any size, season and trend, which may be short, have a gap, end in an outbreak, or have stopped."""
    steps = np.arange(length)
    wave = rng.choice([0, 0.5, 1.5]) * np.sin(2 * np.pi * (steps / season + rng.random()))
    level = rng.choice([0.05, 3, 40, 3000]) * np.exp(wave + rng.choice([-1, 0, 1]) * (steps / length - 1))
    values = rng.poisson(level * rng.lognormal(0, 0.1, length)).astype(float)
    values[-1] *= rng.choice([1, 1, 1, 4])
    values = {"rate": values / 997, "percent": 100 * values / (values + 333)}.get(measure, values)
    for blank in (slice(length // 2), slice(-season, 1 - season), slice(-length // 4, None)):
        values[blank] = np.where(rng.random() < 0.15, np.nan, values[blank])
    return values


def check_words(text, measure):
    assert not re.search(r"\b(nan|inf|None [a-z]|1 cases|[01] (day|week|month|quarter|year)s)\b(?<!\.1 cases)", text)
    assert not re.search(r"\.\.|\(\)|about –|`", text)
    if measure != "cases":
        assert not re.search(r"\d cases?\b|Total", text)


def check_headline(text, table):
    said = re.search(rf"Expect [^\d]*({FIGURE})", text)[1]
    low, high = table["95% range"][-1].split(" – ")
    assert said == table["Forecast"][-1]
    assert low == high == said or re.search(f"very probably (between {low} and|no more than) {high}\\.", text)


def check_peak(figure, text, table):
    """`table` has the periods ahead alone."""
    dates, curve = next(iter(table.values())), [as_number(cell) for cell in table["Forecast"]]
    if figure == "Past the peak":
        assert as_number(re.search(rf"(?:had|was) ({FIGURE})", text)[1]) >= max(curve)
        assert as_number(re.search(rf"falls to about ({FIGURE})", text)[1]) in curve
    elif "highest then" in text:
        size, low, high = re.search(rf"about ({FIGURE}).* between ({FIGURE}) and ({FIGURE})", text).groups()
        quarter = figure.replace("First", "Q1").replace("Second", "Q2").replace("Third", "Q3").replace("Fourth", "Q4")
        date = re.sub(r"([A-Z][a-z]{2})[a-z]*", r"\1", re.sub("^Week (of|ending) |quarter of ", "", quarter))
        row = dates.index(date)
        assert (curve[row], table["95% range"][row]) == (max(curve), f"{low} – {high}")
        assert as_number(size) == max(curve)
    else:
        named = re.findall(rf"(?:about|between|and|is) ({FIGURE})", text)
        assert max(map(as_number, named)) == max(curve)
        assert set(map(as_number, named)) <= set(curve)


def check_comparison(figure, text, now, before):
    if figure == "Unknown":
        assert before == "–"
        return
    assert re.search(rf"(?:were|was|had|averaged) ({FIGURE})", text)[1] == before
    rises = figure.endswith(("more", "higher"))
    if rises or figure.endswith(("fewer", "lower")):
        assert as_number(now) >= as_number(before) if rises else as_number(now) <= as_number(before)
        direction, odds = re.search(r"a (\w+) figure this time is (?:over )?(\d+)%", text).groups()
        assert (direction == "higher", int(odds) >= 50) == (rises, True)
    if re.match(r"[\d,]+% ", figure):
        ratio = as_number(now) / as_number(before)
        assert as_number(figure.split()[0]) == pytest.approx(100 * abs(ratio - 1), abs=0.5 + ratio)


def check_trend(figure, text):
    if moving := re.search(rf"(grew|fell) by about ({FIGURE}) .*between (\S+) and (\S+)\)", text):
        growth = as_number(moving[2]) * (1 if moving[1] == "grew" else -1)
        assert as_number(moving[3]) - 0.5 <= growth <= as_number(moving[4]) + 0.5
        assert figure.lower().endswith("growing" if moving[1] == "grew" else "falling")


def check_alert(figure, text):
    if judged := re.search(rf"(?:had|was) ({FIGURE}).*threshold is ({FIGURE})", text):
        value, threshold = map(as_number, judged.groups())
        assert value >= threshold if figure == "Unusually high" else value <= threshold


def check_page(markup, row, measure):
    """Gives the figures that it met, so that the test can tell that they were varied."""
    text, table, points = as_words(markup.partition("<details")[0]), read_table(markup), read_points(markup)
    check_words(text, measure)
    if row["tags"] == ["Not reporting"]:
        assert ("Expect" in text, points, row["next"]) == (False, {}, "–")
        return ["Not reporting"]
    check_headline(text, table)
    assert row["next"] == table["Forecast"][-1]
    label = next(label for label in points if label.startswith("Against"))
    before = table.get(label.removeprefix("Against ").capitalize(), ["–"])[-1]
    check_comparison(*points[label], row["next"], before)
    if any(tag.startswith("Above") for tag in row["tags"]):
        assert as_number(row["next"]) >= as_number(before)
    check_trend(*points["Trend"])
    check_alert(*points["Latest figures"])
    assert (points["Latest figures"][0] == "Unusually high") == ("Alert" in row["tags"])
    assert points["Trend"][0].lower().endswith(("growing", "falling")) == (points["Trend"][0] in row["tags"])
    if peak := points.get("Peak") or points.get("Likely peak"):
        ahead = [at for at, date in enumerate(next(iter(table.values()))[:-1]) if "*" not in date]
        check_peak(*peak, {heading: [column[at] for at in ahead] for heading, column in table.items()})
    return [label if label == "Likely peak" else figure for label, (figure, _) in points.items()]


def test_every_sentence_agrees_with_the_table_and_the_list(tmp_path):
    met = Counter()
    for seed, (frequency, measure, options) in enumerate(RUNS):
        (make, season, length), rng = CALENDARS[frequency], np.random.default_rng(seed)
        cases = regions({f"r{number}": make(generate(rng, season, length, measure)) for number in range(SHAPES)})
        given = {"by": "region", "measure": measure, "origins": 1, "jobs": 1, "output": tmp_path / "out.html"}
        path = epivane.report(cases, **given, **options).path
        rows = read_list(path)
        check_words(as_words(read_front(path).partition("<details")[0]), measure)
        for name, markup in read_pages(path).items():
            met.update(check_page(markup, rows[name], measure))
    varied = ["Likely peak", "Past the peak", "Still to come", "No clear peak", "Growing", "Falling", "Unusually high"]
    assert [figure for figure in (*varied, "Not reporting", "Unknown") if met[figure] < 3] == []


def test_a_steep_fall_above_last_year_is_not_called_a_rise(tmp_path):
    wave = np.exp(-(((np.arange(52) - 46) / 4.5) ** 2))
    values = np.rint(np.concatenate([100 + 500 * wave] * 2 + [100 + 20_000 * wave]))
    path = epivane.report(weeks(values), horizon=2, origins=1, output=tmp_path / "out.html").path
    text, points = as_words(read_front(path).partition("<section")[0]), read_points(read_front(path))
    assert "Falling Above last year" in text
    assert points["Peak"][0] == "Past the peak"
    assert "20,100 cases" in points["Peak"][1]


@pytest.mark.parametrize(("end", "turns"), [(12, True), (10, False)])
def test_growth_is_said_to_turn_where_the_forecast_falls_at_once(tmp_path, end, turns):
    year = [600, 300, 150, 100, 100, 100, 100, 120, 200, 330, 550, 900]
    cases = regions(dict.fromkeys("ab", months(year * 4 + year[:end])))
    given = {"by": "region", "total": "region", "origins": 1, "output": tmp_path / "out.html"}
    text = as_words(read_front(epivane.report(cases, "seasonal-naive", **given).path))
    assert ("growing by" in text, "expects this to turn" in text) == (True, turns)
