"""The words by which tables name their parts, in the commoner languages of surveillance."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Lower-case words without accents or punctuation, one space apart."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain).casefold()))


def spelling(name: str) -> str:
    """What is left of a name without its case, width, spacing and closing full stop."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("’", "'").replace("–", "-")
    return " ".join(plain.split()).removesuffix(".")


class Words:
    """Whole words; `anywhere` holds those of compounds, and of scripts written without spaces."""

    def __init__(self, whole: str, anywhere: str = "") -> None:
        self.whole = frozenset(fold(f"{whole} {anywhere}").split())
        self.anywhere = fold(anywhere).split()

    def within(self, text: str) -> bool:
        folded = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
        return not self.whole.isdisjoint(folded.split()) or any(part in folded for part in self.anywhere)


YEAR = Words(
    "year yr yyyy epiyear isoyear mmwryear jahr meldejahr año anno année jaar rok år vuosi tahun năm yıl год г",
    "年 년",
)
SEASON = Words("season saison temporada stagione seizoen")
QUARTER = Words("quarter q qtr t quartal trimestre", "季度 四半期 분기")
MONTH = Words(
    "month mo m mm 月份 yearmonth yyyymm ym mês mese mois maand miesiąc månad måned kuukausi bulan tháng ay месяц",
    "monat 月 월",
)
WEEK = Words(
    "week wk w ww ew cw epiweek isoweek mmwrweek yearweek yyyyww kw semana sem se semaine settimana tydzień vecka uke "
    "uge viikko minggu tuần hafta неделя",
    "woche 周 週 주",
)
DAY = Words("day dd tag día jour giorno dag dzień hari ngày gün день", "日 일")
DATE = Words(
    "date onset dt ds time timestamp period start end ending fecha data periodo tanggal tarih дата",
    "datum 日期 日付 时间 時間 날짜",
)
PERIOD = Words(
    " ".join(word for known in (YEAR, SEASON, QUARTER, MONTH, WEEK, DAY, DATE) for word in known.whole),
    " ".join(word for known in (YEAR, QUARTER, MONTH, WEEK, DAY, DATE) for word in known.anywhere),
)
# As headers, these may as well be sexes, states or countries.
DOUBTFUL = Words("m w t q г mo se ar ay nam yil dag tag")
# Words that may stand in a period's label or header and change nothing.
FILLERS = Words(
    "st nd rd th er of de del the epi epidemiological epidemiology epidemiologica calendar iso mmwr no nr num "
    "number ending ended beginning starting commencing mon tue tues wed thu thur thurs fri sat sun monday tuesday "
    "wednesday thursday friday saturday sunday 第 日 일 号"
)
END = Words("end ending to until stop ende bis fin fim report reported published updated")
WEEK_START = Words("commencing from ini debut anfang", "start begin inicio")
WEEK_END = Words("end ending ended ende fin fim", "weekend")
REPORT = Words("notified received entered entry confirmed confirmation", "report notific melde 报告 報告")
COUNT = Words(
    "cases count counts n value number total deaths admissions incidence rate notifications fälle anzahl casos casi",
    "fallzahl 病例数 病例數 发病数 发病率 發病數 报告数 報告数",
)
# Columns of numbers that measure nothing.
CODE = Words("id code codes fips zip postcode geocode código lat lon latitude longitude")
PERSON = Words("case patient person fall caso paciente")
DURATION = Words("age alter edad idade delay lag duration", "年龄 年齡 年齢")
ROW_NUMBER = Words("unnamed index row no nr", "序号")
REMARK = Words("note notes remark remarks comment comments flag source bemerkung bemerkungen nota notas", "备注 備考")
TOTAL = Words(
    "total totals subtotal sum all overall mean average median annual cumulative ytd summe totale totaal итого всего",
    "gesamt 合计 合計 总计 總計 総数 小计 平均 합계",
)
UNKNOWN = Words("unknown undated unspecified unbekannt ignorado ign desconocido inconnu", "不明 不详 不詳")
EXPORT = Words("exported updated accessed retrieved downloaded generated created printed copyright source stand")
ISO = Words("iso isoweek isoyear kw", "kalenderwoche")
MMWR = Words("cdc", "mmwr")

# What numbers are. These are patterns for lower-case words, since the names of many series are matched in bulk.
CUMULATIVE = r"\b(cum(sum|cases|deaths)?|ytd|to.date|so far|running (total|sum))\b|[ck]umul|\baccum|累[计計積]|누적"
OCCUPANCY = (
    r"\b(occupancy|occupied|beds|inpatients|currently|in (hospital|icu|intensive care)|lits|camas|leitos)\b"
    "|beleg|bezet|ocupa[cd]|入院中|在院"
)
RATE = r"\b(rates?|ratio|taux|tasa|taxa|100k)\b|(\b(per|pro|por) |/)(100[ ,.]?0|capita|million)|率|10万|inzidenz"
PERCENT = r"[%％]|\b(pct|perc|per cent)\b|percent|prozent|pourcent|porcent|positivi[td]|百分|[阳陽]性率"
PATIENTS = (
    r"\b(icu|a[ck]tiv(e|os)|prevalence|census|patients|hospital cases)\b"
    "|hospitali[sz](ed|ad|é)|patienten|ventilat|intensiv|ricoverat|stationär"
)
ROLLING = r"\b(7|14|seven).?(days?|tage)\b|rolling.?sum"
NEW = r"\b(new|adm|admissions?|admitted|incident|visits|nuev[oa]s|nuovi|neue?|nouveaux|ingress[io]|ingresos)\b"
COUNTED = r"\b(cases|counts?|deaths|admissions|infections|notifications|casos|fälle)\b"


def names_period(header: str) -> bool:
    """Whether a header is a unit of time and nothing else, as `Day` is and `Current week` is not."""
    parts = set(fold(header).split()) - FILLERS.whole
    return bool(parts) and parts <= PERIOD.whole - DOUBTFUL.whole
