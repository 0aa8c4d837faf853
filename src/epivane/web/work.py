"""What a worker can be asked for. Each function runs in the folder of the upload, and gives plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import polars as pl

import epivane
from epivane import EpivaneError, Note, Preview
from epivane.web.chart import Chart, draw

if TYPE_CHECKING:
    from epivane.api.read import ReadResult
    from epivane.core.calendar import Calendar

MAX_LISTED, _MAX_DRAWN = 500, 6
_PHONE = "88mm"
Options = Mapping[str, Any]
_latest: dict[str, Any] = {}  # the last result, as its downloads usually follow


@dataclass(frozen=True)
class Account:
    """How an upload was read, or the `error` that stopped it. Rows begin with their series' name."""

    preview: Preview
    error: EpivaneError | None = None
    notes: list[Note] = field(default_factory=list)
    by: tuple[str, ...] = ()
    names: list[str] = field(default_factory=list)  # of the series, the largest first
    frequency: str = ""
    unit: str = ""
    horizon: int = 0  # the default
    span: tuple[str, ...] = ()
    series: list[tuple[Any, ...]] = field(default_factory=list)  # first, last, periods, gaps, total
    findings: list[tuple[Any, ...]] = field(default_factory=list)  # period, value, finding, action
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class Analysis:
    rows: list[dict[str, Any]]  # of its main table
    notes: list[Note]
    pictures: list[bytes]  # SVG, for a wide screen and a narrow one


def read(sources: list[str], options: Options, drawn: list[str], progress: object = None) -> Account:
    preview = Preview()
    try:
        preview = epivane.preview(sources, sheet=options.get("sheet"), encoding=options.get("encoding"))
        result = cast("ReadResult", epivane.result_of(epivane.read, sources, **options, on_note=_ignore))
        findings = epivane.check(sources, **options, on_note=_ignore)
    except EpivaneError as error:
        return Account(preview, error)
    calendar, by = result.calendar, result.by

    def label(day: Any) -> str:
        return calendar.label(int(calendar.periods(day))) if day else ""

    summary = _named(result.summary, by, "first", "last", "periods", "gaps", "total")
    summary = summary.sort(pl.col("periods") == 0, -pl.col("total").fill_null(0), maintain_order=True)
    findings = _named(findings, by, "date", "value", "finding", "action")
    values, filled = _named(result.table, by, "date", "value"), summary.filter(pl.col("periods") > 0)["name"].to_list()
    shown = [name for name in drawn if name in filled] or sorted(filled[:_MAX_DRAWN])
    return Account(
        preview,
        notes=[*result.account, *result.notes],
        by=by,
        names=filled,
        frequency=calendar.frequency.name,
        unit=calendar.unit,
        horizon=calendar.frequency.default_horizon,
        span=_spell_span(summary["first"].min(), summary["last"].max(), calendar),
        series=[(name, label(first), label(last), *rest) for name, first, last, *rest in summary[:MAX_LISTED].rows()],
        findings=[(name, label(day), *rest) for name, day, *rest in findings.sort("date", descending=True).rows()],
        charts=[draw(name, values.filter(name=name), findings.filter(name=name), calendar) for name in shown],
    )


def write(key: str, command: str, sources: list[str], options: Options, progress: object = None) -> bytes:
    """The file that the command's `output` or `plot` names."""
    plain = {name: value for name, value in options.items() if name not in ("output", "plot", "series")}
    result, path = _run(key, command, sources, plain, progress), Path(options.get("plot") or options["output"])
    if "plot" in options:
        result.plot(series=options.get("series"), path=path)
    elif not path.exists() or path != result.path:
        result.write(path)
    return path.read_bytes()


def analyse(key: str, command: str, sources: list[str], options: Options, progress: object = None) -> Analysis:
    plain = {name: value for name, value in options.items() if name != "series"}
    result, pictures = _run(key, command, sources, plain, progress), []
    for width in (None, _PHONE):
        result.plot(series=options.get("series"), path="figure.svg", width=width)
        pictures.append(Path("figure.svg").read_bytes())
    main = result.overall if command == "backtest" else _named(result.table, result.by)
    return Analysis(main.head(MAX_LISTED).to_dicts(), result.notes, pictures)


def warm_up(progress: object = None) -> None:
    read(["example:campyDE"], {"value": "cases"}, [])
    epivane.report("example:campyDE", value="cases", origins=2, on_note=_ignore)


def _run(key: str, command: str, sources: list[str], options: Options, progress: object) -> Any:
    if (asked := repr((key, command, options))) not in _latest:
        _latest.clear()
        function = getattr(epivane, command)
        _latest[asked] = epivane.result_of(function, sources, **options, on_note=_ignore, progress=progress)
    return _latest[asked]


def _named(table: pl.DataFrame, by: tuple[str, ...], *columns: str) -> pl.DataFrame:
    """The keys as one `name`. The other columns go by their place, since one that clashes with a key is renamed."""
    rest = table.drop(by)
    rest.columns = [*columns, *rest.columns[len(columns) :]]
    names = (
        table.select(pl.concat_str(by, separator=" / ")).to_series() if by else pl.repeat("", len(table), eager=True)
    )
    return rest.insert_column(0, names.alias("name"))


def _spell_span(first: Any, last: Any, calendar: "Calendar") -> tuple[str, ...]:
    start, end = calendar.periods([first, last])
    days: list[Any] = [calendar.first_days(start).item(), calendar.last_days(end).item()]
    form = calendar.frequency.date_format
    return tuple(day.strftime(form.replace("%-d", str(day.day))) for day in days)  # Windows has no %-d


def _ignore(note: Note) -> None:
    """The result keeps its notes."""
