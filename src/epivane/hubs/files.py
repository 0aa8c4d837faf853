"""Model-output files: their names, and reading one or a folder of them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from epivane.core.errors import EpivaneError, list_briefly
from epivane.hubs.tasks import OUTPUT_COLUMNS
from epivane.reading.files.sources import read_table

FILE_NAME = re.compile(
    r"(?P<round>\d{4}-\d\d-\d\d|\w+)-(?P<model>\w+-\w+)"
    r"(\.(snappy|gzip|gz|brotli|zstd|lz4|lzo|bz2))?\.(csv|parquet|arrow)",
    re.ASCII,
)
SUFFIXES = (".csv", ".parquet", ".arrow")
_SCORED = pl.col("output_type").is_in(["quantile", "mean", "median", "pmf"])


def name_faults(path: Path, round_name: str) -> Iterator[str]:
    parts, folder = FILE_NAME.fullmatch(path.name), path.absolute().parent
    if parts is None or parts["round"] != round_name:
        yield f"the hub takes this file only under a name like {round_name}-TEAM-MODEL{path.suffix}"
    elif folder.parent.name == "model-output" and folder.name != parts["model"]:
        yield f"the file belongs in the folder model-output/{parts['model']}"


def is_hub_table(table: pl.DataFrame) -> bool:
    return set(OUTPUT_COLUMNS) <= set(table.columns)


def list_hub_files(source: object) -> list[Path]:
    """Those under a folder; none for any other source."""
    files = Path(source).rglob("*") if isinstance(source, str | os.PathLike) else ()
    return sorted(file for file in files if FILE_NAME.fullmatch(file.name))


def read_forecast_files(source: object) -> pl.DataFrame:
    """A table of forecasts, or all the hub files under a folder.

    Hub files come as text, with a row for each model, task and output type, which lists its IDs and values.
    """
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path is None or not path.is_dir():
        table = read_hub_file(path) if path and path.suffix == ".arrow" else read_table(source)
        return _gather_outputs(table, path) if is_hub_table(table) else table
    files = list_hub_files(path)
    if not files:
        raise EpivaneError(f"The folder {path} holds no hub file, named like 2024-01-06-TEAM-MODEL.csv. Name a file.")
    return pl.concat(map(_hub_file, files), how="diagonal")


def read_hub_file(path: Path) -> pl.DataFrame:
    """Exactly as a hub reads it: Parquet and Arrow with their own types, and plain CSV as text."""
    if not path.is_file():
        raise EpivaneError(f"There is no file {path}. Give the path of a submission.")
    try:
        if path.suffix == ".parquet":
            return pl.read_parquet(path, glob=False)
        if path.suffix == ".arrow":
            return pl.read_ipc(path.read_bytes())
        table = pl.read_csv(path, infer_schema=False, null_values=["NA", ""], glob=False)
        return table.filter(pl.any_horizontal(pl.all().is_not_null()))  # without blank lines
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise EpivaneError(f"Cannot read {path}: {cause}. A hub takes Parquet, or UTF-8 CSV with commas.") from None


def parse_dates(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.head(10).str.to_date("%Y-%m-%d", strict=False)


def parse_column(
    table: pl.DataFrame, name: str, kind: type[pl.DataType], whose: str | None = None, blanks: bool = False
) -> pl.Series:
    """As dates or numbers. A cell that is neither is refused, in the name of `whose` table it is, or of its model."""
    column = table[name].cast(pl.String).str.strip_chars()
    parsed = parse_dates(column) if kind == pl.Date else column.cast(pl.Float64, strict=False).fill_nan(None)
    good = parsed.to_physical().is_finite().fill_null(False)
    if blanks:
        good |= column.fill_null("").is_in(["", "NA", "NaN", "nan"])
    if len(rows := (~good).arg_true()):
        owner = whose or f"The forecast of {table['model_id'][rows[0]]}"
        raise EpivaneError(f"{owner} has the {name} {table[name][rows[0]]!r}. Correct or remove that row.")
    return parsed


def _hub_file(path: Path) -> pl.DataFrame:
    table = read_hub_file(path)
    if not is_hub_table(table):
        raise EpivaneError(
            f"{path} lacks one of the columns {list_briefly(OUTPUT_COLUMNS)}. Move it out of the folder."
        )
    return _gather_outputs(table, path)


def _gather_outputs(table: pl.DataFrame, path: Path | None) -> pl.DataFrame:
    if "model_id" not in table.columns:
        parts = path and FILE_NAME.fullmatch(path.name)
        table = table.with_columns(model_id=pl.lit(parts["model"] if parts else path.stem if path else "submission"))
    # Samples are most of a hub's rows, and are needed only where a model gives no quantiles.
    kind, ids = pl.col("output_type"), [name for name in table.columns if name not in OUTPUT_COLUMNS]
    table = table.cast(pl.String).group_by(*ids, kind, maintain_order=True).agg("output_type_id", "value")
    return table.filter(_SCORED | ((kind == "sample") & ~(kind == "quantile").any().over(ids)))
