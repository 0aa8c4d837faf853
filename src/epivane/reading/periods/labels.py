"""What the text of one cell says about a period."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from epivane.reading import words
from epivane.reading.limits import FIRST_YEAR, LAST_YEAR

# `number` is a month, week or day, as only the rest of its column can tell.
# `unordered` is a date such as 01/02/2024, whose parts are kept as written, in `number`, `day` and `year`.
Kind = Literal["none", "number", "unordered", "day", "week", "month", "quarter", "year"]


class Label(NamedTuple):
    kind: Kind = "none"
    year: int | None = None
    number: int = 0  # of the month, week or quarter
    day: int = 0
    season: bool = False  # `year` is the first of two, as in 2019/20
    starts: bool = False  # the text shows that this day is the first of a period

    @property
    def dated(self) -> bool:
        """Whether it names a period within a known year."""
        return self.year is not None and self.kind != "year"

    @property
    def form(self) -> tuple[Kind, bool]:
        """What the cells of one column of periods have in common: their kind, and whether they are `dated`."""
        return "day" if self.kind == "unordered" else self.kind, self.dated


_ENGLISH = "january february march april may june july august september october november december"
UNITS: dict[Kind, words.Words] = {"week": words.WEEK, "month": words.MONTH, "quarter": words.QUARTER}
_TIME = re.compile(r"(?<=\d)[T ,]+\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?\s*(Z|UTC|[+-]\d\d:?(\d\d)?)?$", re.IGNORECASE)
_RANGE = re.compile(r"\s+(?:-|to|bis|a|au)\s+|\s*[–~]\s*|(?<=\d{4}-\d\d-\d\d)/")
_SEASON = re.compile(r"(?:[^\W\d]+ )?(\d{4}) ?[-/–] ?(\d\d|\d{4})")
_WEEK_BEFORE_DATE = re.compile(r"^[^\W\d][\D]{0,9}\d\d? (?=\d{4}-\d\d-\d\d)")  # W14 2021-04-04 - 2021-04-10
_DHIS2 = re.compile(r"((?:19|20)\d\d)(?:((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Bi)W|S)(\d\d?)|(0[1-6])(B))", re.ASCII)
_TOKENS = re.compile(r"\d+|[年第]|[^\W\d_年第]+")  # Chinese and Japanese run their words together, as in 2020年第3周


@cache
def _load_languages() -> dict[str, list[str]]:
    """The spellings of each month in each language, as scripts/month_names.py wrote them."""
    lines = Path(__file__).with_name("month_names.txt").read_text(encoding="utf-8").splitlines()
    return {language: months for language, *months in (line.split(",") for line in lines)}


@cache
def _months(language: str) -> Mapping[str, int]:
    """Each name, and each start of three letters or more that fits one month only."""
    spellings = _ENGLISH.split() if language == "en" else _load_languages()[language]
    names = {name: month for month, own in enumerate(spellings, 1) for name in own.split()}
    starts = {(name[:length], month) for name, month in names.items() for length in range(3, len(name))}
    months = Counter(start for start, _ in starts)
    return {start: month for start, month in starts if months[start] == 1} | names


def parse_labels(texts: Sequence[str], foreign: bool) -> list[Label]:
    """The labels of one column, in the language that explains most of them.

    Other languages take time to try, so they are tried if `foreign`, or if English month names leave a remainder.
    """
    best = [parse_label(text) for text in texts]
    worded = [index for index, text in enumerate(texts) if len(text) < 40 and re.search(r"[^\W\d_]{3}", text)]
    known = [best[index] for index in worded if best[index].kind in ("month", "day")]
    if not (foreign or known):
        return best
    for language in _load_languages():
        if len(known) == len(worded) or len({label.number for label in known}) == 12:
            break
        tried = {index: parse_label(texts[index], language) for index in worded}
        found = [label for label in tried.values() if label.kind in ("month", "day")]
        if len(found) > len(known):
            best, known = [tried.get(index, label) for index, label in enumerate(best)], found
    return best


@lru_cache(maxsize=1 << 16)
def parse_label(text: str, language: str = "en") -> Label:
    if len(text) > 60:
        return Label()
    text = _TIME.sub("", re.sub(r"\(\D*\)$", "", unicodedata.normalize("NFKC", text)).strip())
    if re.fullmatch(r"\d+\.0|\d(\.\d+)?[eE]\+?0?\d", text, re.ASCII):  # a whole number, saved as a float
        text = f"{float(text):.10g}"
    if "," in text and not re.search(r"[^\d,.]", text):
        return Label()
    if code := _DHIS2.fullmatch(text):
        return _parse_dhis2(int(code[1]), code[2] or code[5], int(code[3] or code[4]))
    first, *rest = _RANGE.split(_WEEK_BEFORE_DATE.sub("", text), maxsplit=1)
    if rest and (start := parse_label(first, language)).kind in ("day", "unordered"):
        return start._replace(starts=True)
    return _from_tokens(_TOKENS.findall(words.fold(text)), _months(language))


def _parse_dhis2(year: int, kind: str, number: int) -> Label:
    """The start of a period such as 2021SunW14. As in ISO, week 1 is the one that holds 4 January."""
    if not kind.endswith("W"):
        return Label("month", year, (number - 1) * {"B": 2, "S": 6}[kind] + 1)
    weekday, weeks = (0, 2) if kind == "BiW" else ("MonTueWedThuFriSatSun".find(kind[:3]) // 3, 1)
    fourth = date(year, 1, 4)
    start = fourth + timedelta(7 * weeks * (number - 1) - (fourth.weekday() - weekday) % 7)
    return Label("day", start.year, start.month, start.day, starts=True) if 0 < number <= 53 else Label()


def parse_year(text: str, short: bool) -> Label:
    """A cell of a column of years or seasons. `short` allows a bare 19 for 2019."""
    season = _SEASON.fullmatch(text)
    if season and (int(season[1]) + 1) % 100 == int(season[2]) % 100 and _year(season[1]):
        return Label("year", int(season[1]), season=True)
    if short and re.fullmatch(r"\d\d", text, re.ASCII):
        return Label("year", full_year(int(text)))
    label = parse_label(text)
    return label if label.kind == "year" else Label()


def full_year(year: int) -> int:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)


def _year(digits: str) -> int | None:
    return int(digits) if len(digits) == 4 and FIRST_YEAR <= int(digits) <= LAST_YEAR else None


def _from_tokens(tokens: list[str], months: Mapping[str, int]) -> Label:
    figures = [token for token in tokens if token.isdecimal()]
    names = [token for token in tokens if not token.isdecimal()]
    month = next((months[name] for name in names if name in months), None)
    names = [name for name in names if name not in months and name not in words.FILLERS.whole]
    says_year = any(name in words.YEAR.whole for name in names)
    units: set[Kind] = {
        next((unit for unit, known in UNITS.items() if name in known.whole), "none")
        for name in names
        if name not in words.YEAR.whole
    }
    if "none" in units or len(units) > 1 or sum(token in months for token in tokens) > 1:
        return Label()
    if month:
        return _parse_named(month, figures)
    if len(figures) == 1 and len(figures[0]) in (6, 8):
        figures = list(filter(None, (figures[0][:4], figures[0][4:6], figures[0][6:])))
    if says_year and figures and len(figures[0]) == 2 and not any(map(_year, figures)):
        figures[0] = str(full_year(int(figures[0])))
    return _parse_numbered(units.pop() if units else "number", figures)


def _parse_named(month: int, figures: list[str]) -> Label:
    if any(len(figure) > 2 and not _year(figure) for figure in figures) or len(figures) > 2:
        return Label()
    if not figures:
        return Label("month", None, month)
    year, *day = map(int, figures if _year(figures[0]) else reversed(figures))
    return Label("day", full_year(year), month, day[0]) if day else Label("month", full_year(year), month)


def _parse_numbered(unit: Kind, figures: list[str]) -> Label:
    years = [year for figure in figures if (year := _year(figure))]
    rest = [int(figure) for figure in figures if len(figure) <= 2]
    if len(years) > 1 or len(years) + len(rest) < len(figures):
        return Label()
    year = years[0] if years else None
    match rest:
        case [] if year and unit == "number":
            return Label("year", year)
        case [number] if number <= 53:
            return Label(unit, year, number)
        case [week, _] if _year(figures[0]) and unit == "week" and len(figures[2]) == 1:  # 2020-W53-1
            return Label("week", year, week)
        case [month, day] if _year(figures[0]):
            return Label("day", year, month, day)
        case [first, second] if year and _year(figures[2]):
            return Label("unordered", year, first, second)
        case [first, second, third] if not year:
            return Label("unordered", third, first, second)
    return Label()
