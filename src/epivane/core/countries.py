"""The countries whose holidays are known."""

from epivane.core.errors import EpivaneError, suggest


def country_code(text: str) -> str:
    """`DE` or `DE-BY` for an ISO code of two or three letters, in any case, with or without a subdivision."""
    import holidays
    from holidays.registry import COUNTRIES

    country, _, part = text.strip().upper().partition("-")
    code = next((code for _, code, *aliases in COUNTRIES.values() if country in (code, *aliases)), None)
    if code is None:
        raise EpivaneError(
            f"`--country {text!r}` is not an ISO country code with known holidays. Write it like CN, US or GB-ENG."
        )
    if not part:
        return code
    parts = {known.upper(): f"{code}-{known}" for known in holidays.country_holidays(code).subdivisions}
    if part not in parts:
        remedy = suggest(f"{code}-{part}", [code, *parts.values()])
        raise EpivaneError(f"`--country {text!r}`: no holidays are known for that subdivision. {remedy}")
    return parts[part]
