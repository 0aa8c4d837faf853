import sys
from typing import Any, cast

from epivane.cli.messages import note, printable
from epivane.cli.options import Covariate, File, Incomplete, Json, Output, Reading, with_options


@with_options(Reading)
def read(
    file: File,
    covariate: Covariate = None,
    incomplete: Incomplete = None,
    output: Output = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Say how a file is understood. With -o, or into a pipe, write it tidy: the keys, date and value."""
    from epivane.api.read import account, series_table, tidy_table, understand
    from epivane.cli.output import Destination, by_series

    destination = Destination([file], output, json)
    cases = understand(file, cast(Any, {**options, "covariate": covariate}), incomplete)
    tidy = tidy_table(cases)
    # Standard output takes the account unless it carries the data.
    say = note if json or not (output or sys.stdout.isatty()) else print

    def show() -> None:
        from epivane.cli import display

        print()
        display.show(series_table(cases))

    def records() -> list[dict[str, Any]]:
        rows = by_series({"values": tidy}, cases.by)
        summaries = series_table(cases).iter_rows(named=True)
        return [
            {"frequency": cases.calendar.frequency.name, **summary, **own}
            for summary, own in zip(summaries, rows, strict=True)
        ]

    say(printable("\n".join(account(cases))))
    destination.send({"cases": tidy}, cases.by, show, records)
