"""The sentences of a series' page below its answer: cautions, alerts and the data."""

from collections import defaultdict

import numpy as np

from epivane.checking.findings import SET_ASIDE
from epivane.core.arrays import Ints
from epivane.core.cases import Cases
from epivane.core.errors import list_briefly
from epivane.reporting.findings import Findings
from epivane.summaries.wording import Wording, capital, counted, in_full, percent

_COVARIATE_COLUMNS = ("covariate", "helped", "lag", "gain")


def cautions(found: Findings) -> list[str]:
    """What a reader must know before trusting the headline."""
    wording, series, setting = found.wording, found.series, found.setting
    notes = []
    if found.stopped:
        notes.append("The forecast below starts from the last report, and is left out of the list of all series.")
    elif series.last < setting.end:
        notes.append("This series ends earlier than others in the file, and is forecast from its own end.")
    if found.position in setting.apart:
        notes.append("The parts of this total do not add up to it in the data, and so neither do their forecasts.")
    if count := found.rows.height - found.ahead.horizon:
        span = wording.span(series.last - count + 1, series.last)
        how = "from the delays of past reports" if setting.training.nowcast else "at no less than they are"
        notes.append(f"The figures for {span} (open circles) are incomplete. They are estimated {how}.")
        if found.ahead.last - series.calendar.years_back(found.ahead.years_back) > series.last - count:
            notes.append(f"The comparison with {setting.earlier} uses those estimates.")
    if spans := [wording.span(*span) for span in setting.training.exclusions.ignored]:
        notes.append(f"Set aside as unrepresentative: {'; '.join(spans)}.")
    doubts = defaultdict(list)
    for doubt in found.doubts.iter_rows(named=True):
        doubts[doubt["action"], doubt["finding"]].append(doubt["period"])
    for (action, finding), periods in doubts.items():
        verdict = "Set aside" if action == SET_ASIDE else "Kept, as it may be true"
        notes.append(f"{verdict}: {_spans(wording, np.array(periods))} ({finding}).")
    return notes


def _spans(wording: Wording, periods: Ints) -> str:
    runs = np.split(periods, np.flatnonzero(np.diff(periods) > 1) + 1)
    return list_briefly([wording.span(run[0], run[-1]) for run in runs])


def explain_forecast(wording: Wording) -> str:
    if wording.means:
        return "the average of the possible outcomes, so that the parts of a total add up to it"
    return "the middle of the possible outcomes"


def covariates(found: Findings) -> list[str]:
    """Whether each helped, and at what lag, if the model tells."""
    table, said = found.fit.get("covariates", {}), []
    for name, helped, lag, gain in zip(*(table.get(one, ()) for one in _COVARIATE_COLUMNS), strict=True):
        when = f"{found.wording.periods(int(lag))} earlier" if helped and lag else f"in the same {found.wording.unit}"
        use = f"helped: its value {when} cut past errors by {percent(gain)}"
        said.append(f"“{name}” {use if helped else 'did not help, and was left out'}.")
    return said


def alert_count(found: Findings) -> str:
    wording, verdicts = found.wording, [check["alert"] for check in found.checks if check["alert"] is not None]
    rule = (
        f"An alert is raised when a {wording.unit} is far above what the season and earlier figures lead one to expect."
    )
    if len(verdicts) == 1:
        return f"{rule} One {wording.unit} could be checked, and it raised {'one' if verdicts[0] else 'none'}."
    checked = f"Of the last {wording.periods(len(verdicts))} that could be checked"
    return f"{rule} {checked}, {sum(verdicts) or 'none'} raised one."


def intensity(found: Findings) -> str:
    level = found.level
    if all(one["name"] == "given" for one in found.thresholds):
        return ""
    now = "below the epidemic onset" if level["intensity"] == "baseline" else f"of {level['intensity']} intensity"
    source = f"The seasonal thresholds come from the epidemics of {counted(len(level['seasons']), 'past season')}."
    return f"{source} {capital(found.wording.when(level['period']))} was {now}."


def about_the_file(cases: Cases) -> list[str]:
    named = [f"Each series is named by {' and '.join(map(repr, cases.by))}."] * bool(cases.by)
    columns = [] if cases.by == ("series",) else [f"Values come from {cases.value_name!r}.", *named]  # not if wide
    return [*columns, *cases.facts, *cases.warnings]


def about_the_data(found: Findings) -> list[str]:
    return [text for text in (_extent(found), _highest(found), _trend(found), _season(found)) if text]


def _extent(found: Findings) -> str:
    wording, series = found.wording, found.series
    extent = f"The series has {wording.periods(len(series))}, from {wording.span(series.start, series.last)}"
    gaps = series.periods[np.isnan(series.values)]
    if not len(gaps):
        return f"{extent}, with no gap."
    return f"{extent}, of which {len(gaps):,} {'is' if len(gaps) == 1 else 'are'} missing: {_spans(wording, gaps)}."


def _highest(found: Findings) -> str:
    wording, series = found.wording, found.believed
    at = int(np.nanargmax(series.values))
    if series.known.min() == series.values[at]:
        return f"Every value is {wording.exact(series.values[at])}."
    return f"{wording.had(wording.exact(series.values[at]), series.start + at)}, which is the highest."


def _trend(found: Findings) -> str:
    if "annual_change" not in found.description:
        return ""
    change = {name: column[0] for name, column in found.description["annual_change"].items()}
    years = f"From {change['first_year']} to {change['last_year']}"
    if not change["p_value"] < 0.05:
        return f"{years} there was no steady rise or fall."
    low, high = sorted(abs(change[end]) for end in ("lower", "upper"))
    direction = "rose" if change["percent"] > 0 else "fell"
    return f"{years} it {direction} by {abs(change['percent']):.1f}% a year (95% limits {low:.1f}% to {high:.1f}%)."


def _season(found: Findings) -> str:
    if "seasonality" not in found.description:
        return ""
    season = {name: column[0] for name, column in found.description["seasonality"].items()}
    if not season["seasonal"]:
        return "These years do not establish a regular season."
    share = f", with {percent(season['high_share'])} of the total" if found.wording.additive else ""
    return f"The high season is {in_full(season['high_season'])}{share}."
