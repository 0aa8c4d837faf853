"""Remake the reader's month names from the Unicode CLDR. Last run with Babel 2.19, which holds CLDR 49."""

from pathlib import Path

from babel.dates import get_month_names

from epivane.reading.words import fold

# In the order in which the reader tries them.
LANGUAGES = (
    "de es pt fr it nl sv da nb fi pl cs sk hu ro hr sl bs lt lv et tr id ms sw ca gl eu is sq ru uk bg sr el fil af cy"
)
TARGET = Path(__file__).parents[1] / "src/epivane/reading/periods/month_names.txt"


def list_names(language: str) -> str:
    """The language, then twelve fields with the spellings of each month."""
    months = {
        fold(name).split()[-1]: month
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    }
    spellings = (" ".join(name for name in months if months[name] == month) for month in range(1, 13))
    return ",".join([language, *spellings])


if __name__ == "__main__":
    TARGET.write_text("".join(f"{list_names(language)}\n" for language in LANGUAGES.split()), encoding="utf-8")
