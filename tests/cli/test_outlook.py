import io
import sys

import pytest
from made import months, regions, seasonal

from epivane.cli.app import run


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def shown(tmp_path, monkeypatch):
    def lines(frame, *options, encoding="utf-8"):
        frame.write_csv(tmp_path / "in.csv")
        for name, value in {"COLUMNS": "80", "TERM": "dumb"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "stdout", terminal := Terminal(io.BytesIO(), encoding))
        assert run(["forecast", str(tmp_path / "in.csv"), "--model", "seasonal-naive", *options]) == 0
        terminal.seek(0)
        return terminal.read().splitlines()

    return lines


def test_one_series_gets_a_row_and_a_bar_a_period_and_a_total(shown):
    lines = shown(months(seasonal(60)), "--horizon", "3")
    rows = [line for line in lines if line.startswith("2020-")]
    assert [int(row.split()[1]) for row in rows] == seasonal(60)[48:51].tolist()
    assert all(row.count("█") == 1 and "░" in row for row in rows)
    (total,) = [line.split() for line in lines if line.startswith("total")]
    assert int(total[1]) == pytest.approx(seasonal(60)[48:51].sum(), abs=3)


def test_several_series_get_a_line_each_and_names_stay_text(shown):
    lines = shown(regions({"[red]a": months(seasonal(60)), "b\x1b[2J": months([0] * 60)}), "--by", "region")
    assert [line.split()[0] for line in lines if "▁" in line or "█" in line] == ["[red]a", "b"]
    assert "\x1b" not in "".join(lines)
    assert max(map(len, lines)) <= 80


def test_a_console_without_block_characters_gets_ascii(shown):
    text = "\n".join(shown(months(seasonal(60)), encoding="cp1252"))
    assert text.isascii()
    assert "=#=" in text


def test_a_rate_among_counts_is_marked_as_a_mean(shown):
    cases = regions({"a": months([0.5] * 24), "b": months([20] * 24)})
    rows = [line.split() for line in shown(cases, "--by", "region", "--population", "200000")]
    assert "per 100,000 total of 12" in " ".join(rows[1])
    assert [row[:5] for row in rows[3:5]] == [
        ["a", "0.500", "–", "mean", "0.500"],
        ["b", "20", "10.0", "240", "240"],
    ]
