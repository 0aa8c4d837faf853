import io
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epivane.writing.files import escape_formulas, replacing, unescape_formulas, write_csv


def test_only_text_that_would_run_is_quoted():
    keys = {"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", "+cmd": "'+cmd", " =1": "' =1"}
    keys |= {key: key for key in ("01", "-5", "+3.5", "-", "a=b", "'s-Hertogenbosch")}
    written = io.BytesIO()
    write_csv(pl.DataFrame({"=name": list(keys)}), written)
    assert written.getvalue().decode().splitlines() == ["'=name", *keys.values()]


@given(st.text("'=+-@ \t1a.", max_size=5))
def test_the_quote_can_always_be_taken_off_again(key):
    assert pl.select(unescape_formulas(escape_formulas(pl.lit(key)))).item() == key


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(type(failure)), replacing(path) as scratch:
        scratch.write_text("half")
        raise failure
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("out.csv", "earlier")]


@pytest.mark.parametrize("mark", ["~$out.xlsx", ".~lock.out.xlsx#", None])
def test_an_output_that_is_open_is_refused_before_the_input_is_read(command, monkeypatch, mark):
    Path("out.xlsx").write_text("earlier")
    if mark:
        Path(mark).touch()
    else:  # as on Windows
        monkeypatch.setattr(Path, "open", Mock(side_effect=PermissionError(13, "Permission denied")))
    status, _, err = command("forecast absent.csv -o out.xlsx")
    assert (status, Path("out.xlsx").stat().st_size) == (2, len("earlier"))
    assert "out.xlsx is open in" in err
    assert "Close it" in err
