"""Each option in plain words. One that is not listed here is asked for in the words of its help."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Phrasing:
    label: str
    question: str
    answers: Mapping[str, str] = field(default_factory=dict)  # by the option's value
    columns: tuple[str, ...] = ()  # the kinds of column that it may name
    control: str = ""  # where the option's type does not tell
    unset: str = "As found"  # what no answer means


_ANY = ("periods", "names", "numbers")
_ENCODINGS = {
    "cp1252": "Western European",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "utf-16-le": "Unicode text (UTF-16)",
}
MODELS = {
    "auto": "The default",
    "pretrained": "Pretrained network",
    "sarima": "Seasonal ARIMA",
    "ets": "Exponential smoothing",
    "count": "Model for small counts",
    "naive": "The last value",
    "seasonal-naive": "The same as last year",
}
WORDS = {
    "sheet": Phrasing("Sheet", "Which sheet holds the counts?"),
    "date": Phrasing("Column of dates", "Which column says when the cases happened?", columns=_ANY),
    "value": Phrasing(
        "Column of counts", "Which column holds the counts?", {"rows": "Each row is one case"}, ("numbers",)
    ),
    "by": Phrasing(
        "Columns that name the series", "Which columns tell the series apart?", columns=("names", "numbers")
    ),
    "where": Phrasing("Rows to keep", "Which rows should be kept?"),
    "measure": Phrasing(
        "Kind of numbers",
        "What are these numbers?",
        {
            "cases": "New cases in each period",
            "cumulative": "Running totals",
            "occupancy": "People present at one time",
            "rate": "Rates",
            "percent": "Percentages",
        },
    ),
    "frequency": Phrasing(
        "Count by",
        "What should the cases be counted by?",
        {"daily": "Day", "weekly": "Week", "monthly": "Month", "quarterly": "Quarter", "yearly": "Year"},
    ),
    "blanks": Phrasing(
        "Empty cells",
        "What does an empty cell or an absent period mean?",
        {"zero": "There were no cases", "missing": "The number is not known"},
    ),
    "missing": Phrasing(
        "Mark for a missing value", "Does some mark stand for a missing value? Type it as it is written."
    ),
    "weeks": Phrasing(
        "Weeks", "On which day do the weeks begin?", {"iso": "Begin on Monday", "mmwr": "Begin on Sunday"}
    ),
    "dates": Phrasing(
        "Order of dates",
        "In which order are the dates written?",
        {"day-first": "Day, month, year", "month-first": "Month, day, year", "year-first": "Year, month, day"},
    ),
    "decimal": Phrasing(
        "Decimal mark", "How is one and a half written?", {"point": "With a point: 1.5", "comma": "With a comma: 1,5"}
    ),
    "year": Phrasing("Year", "Which year does the file cover?"),
    "encoding": Phrasing("Alphabet", "Which of these shows the file’s words correctly?", _ENCODINGS),
    "population": Phrasing("Population", "Which column holds the population?", columns=("numbers",), unset="None"),
    "until": Phrasing("Last day to use", "What is the last day to use?", control="date"),
    "as_is": Phrasing(
        "Doubtful values",
        "Should doubtful values be believed?",
        {"yes": "Believe every value"},
        unset="Set errors aside",
    ),
    "reported": Phrasing(
        "Column of report dates", "Does a column say when each case was reported?", columns=("periods",), unset="None"
    ),
    "as_of": Phrasing(
        "Column of version dates",
        "Does a column say when each version was published?",
        columns=("periods",),
        unset="None",
    ),
    "today": Phrasing("Day of the extract", "On which day was the file extracted?", control="date"),
    "max_delay": Phrasing("Days until a count is final", "After how many days is a count final?"),
    "horizon": Phrasing("How far ahead", "How many periods ahead should the forecast go?"),
    "country": Phrasing("Country", "Which country’s public holidays apply?", unset="None"),
    "total": Phrasing("Totals", "Over which columns do the series add up?"),
    "incomplete": Phrasing("Periods still being reported", "How many of the last periods are still being reported?"),
    "ignore": Phrasing("Unusual span", "Which span of time was unusual?", control="span"),
    "title": Phrasing("Heading", "What should the briefing be called?"),
    "threshold": Phrasing("Threshold", "Which value should the briefing give the chance of passing?"),
    "model": Phrasing("Model", "Which model should be used?", MODELS),
    "start": Phrasing("First day affected", "From which day may the counts have been affected?", control="date"),
    "end": Phrasing("Last day to count", "What is the last day to count?", control="date"),
    "control": Phrasing("Unaffected series", "Which series were not affected?"),
    "series": Phrasing("Series", "Which series should be drawn?"),
}
