"""The countries whose holidays are known."""

from epivane.core.errors import EpivaneError


def country_code(text: str) -> str:
    """The two-letter code for an ISO code of two or three letters, in any case."""
    from holidays.registry import COUNTRIES

    for _, two_letters, *aliases in COUNTRIES.values():
        if text.strip().upper() in (two_letters, *aliases):
            return two_letters
    raise EpivaneError(
        f"`--country {text!r}` is not an ISO country code with known holidays. Write it like CN, JP or US."
    )
